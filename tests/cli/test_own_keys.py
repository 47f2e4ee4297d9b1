"""Keys of the user's own, which only interpolations read. They may hold a password."""

import socket
from pathlib import Path

import pytest
from config_files import TINY_FILE, jobs_of, read, refusal, values_of, write


def test_a_key_stays_allowed_when_the_option_that_read_it_goes():
    write("my.yaml", "width: 4\nmodel: gat\nmodel.heads: ${width}")
    assert values_of("my.yaml model=gcn,gat", "model.heads") == [None, 4]
    assert values_of("my.yaml model=gcn,gat width=2", "model.heads") == [None, 2]
    assert "width has no effect" in refusal("my.yaml model=gcn width=2")


@pytest.mark.parametrize("command", ["", "tune lr=0.1,0.2 reruns=2"])
def test_a_password_that_the_uri_reads_is_neither_shown_nor_stored(gnnrun, without_plots, command):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        uri = f"http://a:${{login.pw}}@127.0.0.1:{closed.getsockname()[1]}"
        labels = f"{{tracking_uri: '{uri}', run_name: '${{hydra:job.override_dirname}}'}}"
        write("my.yaml", TINY_FILE + f"login: {{pw: x}}\nmlflow: {labels}")
        done = gnnrun(f"{command} my.yaml login.pw=hunter3pw")
    shown = gnnrun(f"{command} my.yaml login.pw=hunter3pw --cfg all")
    unreadable = gnnrun(f"{command} my.yaml login.pw=hunter3pw#(", status=2)
    assert "hunter3pw" not in "".join(outcome.out + outcome.err for outcome in (done, shown, unreadable))
    assert not [path for path in Path("outputs").rglob("*") if path.is_file() and b"hunter3pw" in path.read_bytes()]
    assert "login.pw=***" in (done.runs[0] / ".hydra/overrides.yaml").read_text()


def test_a_secret_is_known_through_other_keys_and_still_takes_effect(gnnrun):
    own = "login: {pw: x, both: 'a:${.pw}', size: 4}\nhidden: ${login.size}\n"
    write("my.yaml", own + "hydra.job.env_set: {MINE: '${login.both}', HASH: '${seed}'}")
    line = "my.yaml login.pw=hunter3pw login.size=8 seed=2"
    assert read(line).session.variables == {"MINE": "a:hunter3pw", "HASH": "2"}
    assert read(line).text == "gnnrun my.yaml 'login.pw=***' login.size=8 seed=2"
    assert jobs_of(line)[0].overrides == ("login.pw=***", "login.size=8", "seed=2")
    assert "hunter3pw" not in gnnrun(f"{line} --cfg hydra").out


def test_resume_refuses_a_secret_and_leaves_an_unread_key_behind(gnnrun, without_plots):
    own = "pw: x\nhydra.job.env_set.MINE: ${pw}\nwidth: 4\nmodel: gat\nmodel.heads: ${width}"
    write("my.yaml", TINY_FILE + own)
    run = gnnrun("my.yaml pw=hunter3pw width=2").run
    refused = gnnrun(f"resume {run} seed=1 pw=hunter3pw", status=2).err
    assert "pw has no effect" in refused
    assert "hunter3pw" not in refused
    assert gnnrun(f"resume {run} model=gcn").result["config"]["model"]["_choice_"] == "gcn"
