"""Results as text, JSON, a C header or a picture. Nothing here prints."""
