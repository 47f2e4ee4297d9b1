"""`dataset=tables`: several tables whose rows name each other, as a schema describes them."""
