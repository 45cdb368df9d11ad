"""Write ROS messages to a rosbag2 folder (MCAP), with their definitions."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rclpy.serialization import serialize_message
from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from humotion_ros.data import DepthFrame, Skeletons
from humotion_ros.errors import InputError
from humotion_ros.formats import table
from humotion_ros.nodes import topics
from humotion_ros.nodes.follower import type_name
from humotion_ros.nodes.graph import share_folder
from humotion_ros.nodes.markers import markers_message
from humotion_ros.nodes.messages import skeletons_message
from humotion_ros.nodes.tf_output import tf_message

_NEVER = QosTime(0, 0)
_LATCHED = Qos(
    QosHistory.KEEP_LAST, 100, QosReliability.RELIABLE, QosDurability.TRANSIENT_LOCAL, _NEVER, _NEVER,
    QosLiveliness.AUTOMATIC, _NEVER, False,
)  # fmt: skip


class BagFile:
    """If the process is killed, what was written until the last megabyte can still be read."""

    def __init__(self, path: Path) -> None:
        if path.exists():
            raise InputError(f"{path} is already there, and a bag is never written over. Remove it or choose another.")
        self._store = get_typestore(Stores.ROS2_JAZZY)
        for file in (share_folder() / "msg").glob("*.msg"):
            self._store.register(get_types_from_msg(file.read_text(), f"humotion_ros/msg/{file.stem}"))
        self._writer = Writer(path, version=8, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._connections: dict[tuple[str, str], Any] = {}

    def write(self, topic: str, kind: str, stamp: int, data: bytes) -> None:
        if (topic, kind) not in self._connections:
            qos = [_LATCHED] if topic.endswith("tf_static") else []
            added = self._writer.add_connection(topic, kind, typestore=self._store, offered_qos_profiles=qos)
            self._connections[topic, kind] = added
        self._writer.write(self._connections[topic, kind], stamp, data)

    def close(self) -> None:
        self._writer.close()


@contextmanager
def bag_writer(path: Path) -> Iterator[table.Writer]:
    """What the fitter would have published."""
    with closing(BagFile(path)) as bag:

        def write(frame: DepthFrame, skeletons: Skeletons) -> None:
            builders = {
                "/tf": tf_message,
                f"/{topics.SKELETONS}": skeletons_message,
                f"/{topics.MARKERS}": markers_message,
            }
            for topic, build in builders.items():
                message = build(skeletons)
                bag.write(topic, type_name(type(message)), frame.stamp, serialize_message(message))

        yield write
