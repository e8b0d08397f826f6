"""The dummy keys. None may appear in anything that covey prints or shows to a model."""

KEYS = {"openai": "sk-dummy-0penai-7f3a9c", "anthropic": "sk-dummy-anthr0pic-51be2d"}
GOOGLE_KEY = "dummy-g00gle-2d90b7"
OTHER_KEY = "sk-dummy-0ther-c84e60"
