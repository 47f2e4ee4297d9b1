"""Tasks on recordings and scans."""
