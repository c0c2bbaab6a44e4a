import threading

from paho.mqtt import client as paho

from support.servers import wait_for


class Listener:
    """Subscribes to everything, and keeps each topic's last payload."""

    def __init__(self, port):
        self.last, subscribed = {}, threading.Event()
        self.client = paho.Client(paho.CallbackAPIVersion.VERSION2)
        self.client.on_connect = lambda client, *_: client.subscribe("#", 1)
        self.client.on_subscribe = lambda *_: subscribed.set()
        self.client.on_message = lambda _, __, m: self.last.update({m.topic: m.payload.decode()})
        self.client.connect("127.0.0.1", port)
        self.client.loop_start()
        assert subscribed.wait(30)

    def wait(self, topic, payload=None):
        wait_for(lambda: topic in self.last and payload in (None, self.last[topic]))
        return self.last[topic]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.client.disconnect()
        self.client.loop_stop()
