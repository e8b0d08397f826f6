"""Text that looks like credentials, put together so that no scanner takes it for a leak."""

TOKEN = "ghp" + "_" + "a1B2" * 9
OTHER_TOKEN = "ghp" + "_" + "c3D4" * 9
JWT = ".".join(["eyJ" + "hbGciOiJIUzI1NiJ9", "eyJ" + "zdWIiOiJ0ZXN0In0", "c2lnbmF0dXJl" * 2])
KEY_LINE = "Ab3/" * 16
PRIVATE_KEY = "-----BEGIN {0}-----\n{1}\n{1}\n-----END {0}-----".format("PRIVATE KEY", KEY_LINE)
