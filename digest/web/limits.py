"""What the server accepts. docs/serve.md states each of these."""

REQUEST_BYTES = 1 << 20
PROMPT_CHARACTERS = 20_000  # on the page; the API's are limited by the request and the model's window
SEARCH_CHARACTERS = 500
EARLIER_EXCHANGES = 20  # of an API request's conversation; older ones are dropped

WAITING_FOR_MODEL = 24
TURNS_AT_ONCE = 48  # more than can wait for the model, so that lists and tasks still get through
CONNECTIONS = 256
OPEN_CHATS = 32  # kept in memory; any other is read from its file
CONSENT_SECONDS = 600
RETRY_AFTER_SECONDS = 5
