//! The takes. Each is a function from seconds to a [`Pose`] of one skeleton, in centimetres and degrees.
//!
//! Whatever touches the floor is placed first and its limb is solved to reach it, so contacts are exact.

mod bvh;
mod gait;
mod jump;
mod limbs;
mod pose;
mod pushup;
mod skeleton;
mod standing;

use pose::Pose;

/// In cm/s².
const GRAVITY: f64 = 981.0;

pub struct Take {
    pub name: &'static str,
    seconds: f64,
    frames_per_second: f64,
    pose_at: fn(f64) -> Pose,
}

pub const ALL: [Take; 6] = [
    Take { name: "walk", seconds: 5.0, frames_per_second: 60.0, pose_at: |time| gait::WALK.pose(time) },
    Take { name: "run", seconds: 3.0, frames_per_second: 30.0, pose_at: |time| gait::RUN.pose(time) },
    Take { name: "jump", seconds: 3.0, frames_per_second: 30.0, pose_at: jump::pose },
    Take { name: "idle", seconds: standing::IDLE_SECONDS, frames_per_second: 30.0, pose_at: standing::idle },
    Take { name: "clap", seconds: 5.0, frames_per_second: 30.0, pose_at: standing::clap },
    Take { name: "pushup", seconds: 6.0, frames_per_second: 30.0, pose_at: pushup::pose },
];

impl Take {
    pub fn to_bvh(&self) -> String {
        let last = (self.seconds * self.frames_per_second).round() as u32;
        let poses: Vec<_> = (0..=last).map(|frame| (self.pose_at)(f64::from(frame) / self.frames_per_second)).collect();
        bvh::write(&poses, 1.0 / self.frames_per_second)
    }
}
