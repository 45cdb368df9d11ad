"""Record the graph's inputs and its skeletons."""

from functools import partial
from pathlib import Path

from sensor_msgs.msg import CameraInfo, CompressedImage, Image, PointCloud2
from tf2_msgs.msg import TFMessage

import humotion_ros.msg as msg
from humotion_ros.nodes import topics
from humotion_ros.nodes.bag_output import BagFile
from humotion_ros.nodes.base import BaseNode
from humotion_ros.nodes.follower import Follower


class BagRecorder(BaseNode):
    def __init__(self) -> None:
        super().__init__("bag_recorder")
        self._path = Path(str(self.parameter("record", "", "The new bag's folder.")))
        self._bag, self._failure = BagFile(self._path), ""
        depth_topic, info_topic = self.settings.live_topics
        wanted = {
            info_topic: [CameraInfo],
            self.settings.intensity_topic: [Image],
            "/tf": [TFMessage],
            "/tf_static": [TFMessage],
            topics.SKELETONS: [msg.Skeletons],
            depth_topic: [Image, CompressedImage, PointCloud2],
        }
        self._inputs = {
            topic: Follower(self, topic, kinds, partial(self._write, topic), queue=100, raw=True)
            for topic, kinds in wanted.items()
            if topic
        }

    def _write(self, topic: str, data: bytes) -> None:
        if self._failure:
            return
        self.received()
        source, now = self._inputs[topic], self.get_clock().now().nanoseconds
        try:
            self._bag.write(source.topic, source.type, now, data)
            self.processed(now)
        except OSError as error:
            self._failure = f"Recording has stopped: {error}. What is in {self._path} can still be read."

    def check(self) -> str:
        if self._failure:
            self.complain("disk", self._failure)
        return f"Recording to {self._path}."

    def close(self) -> None:
        if not self._failure:
            self.guarded(self._bag.close)()
            self.get_logger().info(f"Recorded {self._path}.")
