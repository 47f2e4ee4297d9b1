from gnnrun.cli.main import run_command

run_command()
