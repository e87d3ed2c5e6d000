import asyncio

import pytest

from config.serving.protocol import _Joining

HEAD, LARGE = b"HTTP/1.1 200 OK\r\n\r\n", bytes(100_000)


class Wire(list):
    write = list.append

    def is_closing(self):
        return None in self

    def close(self):
        self.append(None)


@pytest.mark.parametrize(
    ("steps", "sent"),
    [
        ([HEAD, b"body"], [HEAD + b"body"]),
        ([HEAD, "pause", b"event"], [HEAD, b"event"]),
        ([HEAD, LARGE], [HEAD, LARGE]),
        ([HEAD, "close"], [HEAD, None]),
        ([HEAD, b"a", HEAD, b"b", b"c"], [HEAD + b"a", HEAD + b"b", b"c"]),
    ],
)
def test_a_head_leaves_with_its_body_and_never_waits_for_one(steps, sent):
    async def follow():
        transport = _Joining(wire)
        for step in [*steps, "pause"]:
            if isinstance(step, bytes):
                transport.write(step)
            elif step == "close":
                transport.close()
            else:
                await asyncio.sleep(0)

    wire = Wire()
    asyncio.run(follow())
    assert wire == sent
