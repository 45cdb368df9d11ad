"""The IMUs of any recording as observations, exactly as imu_bridge would publish them."""

from collections.abc import Iterator
from pathlib import Path

from humotion_ros.errors import InputError
from humotion_ros.formats.bags import Bag, storage_files
from humotion_ros.imu.observation import ImuObservation
from humotion_ros.imu.parts import PARTS, part_in
from humotion_ros.imu.samples import sample_of
from humotion_ros.imu.sensors import Sensor, worn_sensors
from humotion_ros.imu.synchroniser import Synchroniser
from humotion_ros.settings import Settings

IMU_TYPE = "sensor_msgs/msg/Imu"


def has_imus(path: str | Path, settings: Settings | None = None) -> bool:
    path = Path(path).expanduser()
    return bool(path.exists() and storage_files(path) and bag_sensors(Bag(path), settings or Settings()))


def bag_sensors(bag: Bag, settings: Settings) -> list[Sensor]:
    topics = [topic for topic, kind in bag.types.items() if kind == IMU_TYPE and bag.counts[topic]]
    found = [Sensor(part_in(topic), topic) for topic in topics if part_in(topic)]
    return list(worn_sensors(settings.imus)) or sorted(found, key=lambda sensor: PARTS.index(sensor.part))


def read_imus(
    path: str | Path, settings: Settings | None = None, notes: set[str] | None = None
) -> Iterator[ImuObservation]:
    """Whatever was wrong with the recording, but could be put right or passed over, is added to `notes`."""
    bag, settings = Bag(Path(path).expanduser()), settings or Settings()
    sensors = bag_sensors(bag, settings)
    if not sensors:
        raise InputError("It has no IMU topics.")
    index, synchroniser = {s.topic: i for i, s in enumerate(sensors)}, Synchroniser(sensors, settings.imu_timeout)
    for topic, _, data in bag.serialised(index):
        yield from synchroniser.add(index[topic], sample_of(data))
    yield from synchroniser.flush()
