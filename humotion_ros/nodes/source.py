"""What the demo camera and the bag player share."""

from humotion_ros.nodes import topics
from humotion_ros.nodes.base import BaseNode


class Source(BaseNode):
    def __init__(self, name: str) -> None:
        super().__init__(name)
        self.depth_topic, self.info_topic = self.settings.live_topics
        self._listeners = self.parameter("listeners", 1, "How many subscribers to the depth to wait for.")
        self._ready = False

    @property
    def graph_ready(self) -> bool:
        """Whether every stage listens, so that the first images are not lost while kernels load."""
        needed = {self.depth_topic: self._listeners, topics.PEOPLE: 1, topics.LANDMARKS: 1}
        self._ready = self._ready or all(self.count_subscribers(topic) >= count for topic, count in needed.items())
        return self._ready

    def check(self) -> str:
        return "Playing." if self._ready else "Waiting for the graph to start."
