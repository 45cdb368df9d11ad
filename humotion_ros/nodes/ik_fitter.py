"""Landmarks in; skeletons out, as our messages, TF, markers and the ROS4HRI topics."""

import uuid

from tf2_msgs.msg import TFMessage
from visualization_msgs.msg import MarkerArray

import humotion_ros.msg as msg
from humotion_ros.data import Skeletons
from humotion_ros.fitting.fitter import Fitter
from humotion_ros.nodes import hri, messages, topics, warm_up
from humotion_ros.nodes.base import BaseNode
from humotion_ros.nodes.follower import Follower
from humotion_ros.nodes.markers import markers_message
from humotion_ros.nodes.tf_output import tf_message

_STALE_SECONDS = 1.0


class IkFitter(BaseNode):
    def __init__(self) -> None:
        super().__init__("ik_fitter")
        rehearsal = Fitter(warm_up.settings(self.settings))
        for sightings in warm_up.sightings():
            tf_message(rehearsal.step(sightings))
        # TF listeners never forget a frame, so a restarted node must not give an old id to someone else.
        self._fitter = Fitter(self.settings, id_seed=uuid.uuid4().hex)
        self._ground = f"{self.get_namespace()}/{topics.GROUND_FRAME}".lstrip("/")
        self._latest: Skeletons | None = None
        self._tf = self.create_publisher(TFMessage, "/tf", 100)
        self._markers = self.create_publisher(MarkerArray, topics.MARKERS, 10)
        self._bodies = hri.Bodies(self, self._ground)
        self._skeletons = self.create_publisher(msg.Skeletons, topics.SKELETONS, 10)
        self._landmarks = Follower(self, topics.LANDMARKS, [msg.Sightings], self._on_landmarks)
        self.every(0.25, self._watch)

    def _watch(self) -> None:
        if self.silence > _STALE_SECONDS:
            self.close()

    def _on_landmarks(self, message: msg.Sightings) -> None:
        self.received()
        last, skeletons = self._latest, self._fitter.step(messages.sightings_of(message))
        if skeletons.bodies or last is None or last.view.stamp != skeletons.view.stamp:
            self._tf.publish(tf_message(skeletons, self._ground))
        self.processed(skeletons.view.stamp)
        self._latest = skeletons
        self._publish(skeletons)
        self._bodies.publish(skeletons)

    def _publish(self, skeletons: Skeletons) -> None:
        if self._skeletons.get_subscription_count():
            self._skeletons.publish(messages.skeletons_message(skeletons))
        if self._markers.get_subscription_count():
            self._markers.publish(markers_message(skeletons))

    def close(self) -> None:
        """Say that nobody is tracked."""
        if latest := self._latest:
            self._latest = None
            self._publish(Skeletons(latest.view, []))
            self._bodies.clear(messages.header(latest.view.stamp, latest.frame_id))

    def check(self) -> str:
        if self._latest is None:
            return f"{self._landmarks.why_silent()} See depth_camera."
        return f"Tracking {', '.join(body.id for body in self._latest.bodies) or 'nobody'}."
