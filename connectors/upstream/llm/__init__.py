"""The wire to language models. Whatever the vendor, requests and chunks have the shape of OpenAI's chat API."""
