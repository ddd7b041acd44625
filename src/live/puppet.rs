//! Live retargeting, which uses only the poses so far.

use retarget_author::live::{Lock, Performer, Pose};
use retarget_core::anatomy::LimbKind;
use retarget_core::data::animation::Animation;
use retarget_core::data::poses::WorldClip;
use retarget_core::error::{Error, Result};
use retarget_core::math::Vec3;
use retarget_core::retarget::transfer::{Links, Transfer, open_low_hands};
use retarget_core::source::contact::Tracker;
use retarget_core::source::motion::SourceMotion;

use super::only_humanoids;
use crate::{Character, Transform};

/// After a longer gap than this, in seconds, nothing is known of where the feet stood.
const LONGEST_GAP: f64 = 0.5;
/// No velocity is taken over a shorter time than this, in seconds.
const SHORTEST_STEP: f32 = 1e-3;
/// Hips that move farther in one step than this distance (m) plus what this speed (m/s) covers have been teleported.
const TELEPORT: (f32, f32) = (0.3, 12.0);
/// A foot with more grip than this is planted.
const PLANTED: f32 = 0.5;

/// A character that follows a performer, with its planted feet held. It never waits for a later pose.
pub struct Puppet {
    pub(super) character: Character,
    /// The state of following the performer; none until the first pose.
    pub(super) following: Option<Following>,
    /// The current pose, as one frame of the character's bones on the stage.
    pub(super) poses: WorldClip,
    /// The current pose, as one key for each node that is not at rest.
    pub(super) keys: Animation,
    links: Links,
}

/// All that depends on the performer, or on the frames before.
pub(super) struct Following {
    pub performer: Performer,
    pub time: f64,
    transfer: Transfer,
    tracker: Tracker,
    lock: Lock,
    hips: Vec3,
}

impl Puppet {
    /// Makes a puppet that stands in the character's rest pose. It is an error if the character is a creature.
    pub fn new(character: &Character) -> Result<Self> {
        let Character { body, model, .. } = character;
        if body.rig.bone_map.is_creature() {
            return Err(only_humanoids().in_file(&character.path));
        }
        let poses = WorldClip::from_fn(1.0, 1, body.rig.bones.len(), |_, pose| pose.copy_from_slice(&body.rig.rest));
        let keys = Animation { name: String::new(), channels: Vec::new() };
        Ok(Self {
            character: character.clone(),
            following: None,
            poses,
            keys,
            links: Links::new(body, &model.skeleton, None),
        })
    }

    /// Takes the performer's next pose, and shows it at once. The performer's +Z is the way that the character faces.
    ///
    /// The feet are planted anew after a gap of half a second, a step back in time, a jump to another place, or a
    /// change of performer. After an error the puppet is as it was.
    pub fn follow(&mut self, pose: &Pose) -> Result<()> {
        if !pose.time.is_finite() {
            return Err(Error::invalid(format!("{} s is no time for a pose", pose.time)));
        }
        let Character { body, model, layout, .. } = &self.character;
        let following = match &mut self.following {
            Some(following) if following.performer.build.fits(pose) => following,
            following => following.insert(Following::new(&self.character, pose)?),
        };
        let Following { performer, time, transfer, tracker, lock, hips } = following;
        let fingers = performer.source.fingers;
        performer.strike(pose);
        let source = &mut performer.source;
        if source.fingers != fingers {
            *transfer = Transfer::new(source, body);
        }
        let gap = pose.time - std::mem::replace(time, pose.time);
        let step = (gap.min(LONGEST_GAP) as f32).max(SHORTEST_STEP);
        let travel = (std::mem::replace(hips, hips_of(source)) - *hips).norm();
        if !(0.0..LONGEST_GAP).contains(&gap) || travel > TELEPORT.0 + TELEPORT.1 * step {
            (*tracker, *lock) = (Tracker::new(source), Lock::new(body));
        }

        tracker.ground(source, step);
        transfer.apply(source.poses.frame(0), body, self.poses.frame_mut(0));
        open_low_hands(source, body, self.poses.frame_mut(0));
        lock.hold(tracker.footings, step, self.poses.frame_mut(0));
        self.keys = model.animation("", self.links.clip(&self.poses, body, &model.skeleton, &layout.keyed));
        Ok(())
    }

    /// The local transform of each node that a pose can move, with the node's index in the file. Every frame has the
    /// same nodes.
    pub fn nodes(&self) -> impl Iterator<Item = (usize, Transform)> {
        self.character.transforms(&self.keys)
    }

    /// Whether the left foot and the right are planted, as for the sound of a step.
    pub fn planted(&self) -> [bool; 2] {
        self.following
            .as_ref()
            .map_or([false; 2], |following| following.tracker.footings.map(|foot| foot.grip > PLANTED))
    }
}

impl Following {
    fn new(Character { body, .. }: &Character, pose: &Pose) -> Result<Self> {
        let mut performer = Performer::new(pose)?;
        performer.strike(pose);
        let source = &performer.source;
        let (transfer, tracker) = (Transfer::new(source, body), Tracker::new(source));
        Ok(Self { time: pose.time, transfer, tracker, lock: Lock::new(body), hips: hips_of(source), performer })
    }
}

fn hips_of(source: &SourceMotion) -> Vec3 {
    source.rig.bone_map.between_sockets(LimbKind::Leg, source.poses.frame(0))
}
