"""Files that a test puts in place."""


def save(path, content):
    """Writes text or bytes, and makes the folders on the way."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
