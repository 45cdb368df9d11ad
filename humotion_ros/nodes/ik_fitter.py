"""Landmarks in, skeletons out."""

import uuid

import humotion_ros.msg as msg
from humotion_ros.fitting.fitter import Fitter
from humotion_ros.nodes import messages, topics, warm_up
from humotion_ros.nodes.base import BaseNode
from humotion_ros.nodes.follower import Follower
from humotion_ros.nodes.skeleton_output import SkeletonOutput
from humotion_ros.nodes.tf_output import tf_message


class IkFitter(BaseNode):
    def __init__(self) -> None:
        super().__init__("ik_fitter")
        rehearsal = Fitter(warm_up.settings(self.settings))
        for sightings in warm_up.sightings():
            tf_message(rehearsal.step(sightings))
        # TF listeners never forget a frame, so a restarted node must not give an old id to someone else.
        self._fitter = Fitter(self.settings, id_seed=uuid.uuid4().hex)
        self._output = SkeletonOutput(self)
        self._landmarks = Follower(self, topics.LANDMARKS, [msg.Sightings], self._on_landmarks)

    def _on_landmarks(self, message: msg.Sightings) -> None:
        self.received()
        skeletons = self._fitter.step(messages.sightings_of(message))
        self._output.publish(skeletons)
        self.processed(skeletons.view.stamp)

    def check(self) -> str:
        return self._output.summary if self._output.latest else f"{self._landmarks.why_silent()} See depth_camera."
