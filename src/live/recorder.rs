//! A live performance, kept as a take.

use std::path::Path;
use std::sync::Arc;

use retarget_author::live::Performer;
use retarget_core::data::clip::{LocalClip, Track};
use retarget_core::data::poses::WorldClip;
use retarget_core::error::{Error, Result};
use retarget_core::math::signal::median;
use retarget_core::math::{Rigid, UP, rotation};
use retarget_core::quality::{self, Report, Subject};

use super::{Pose, Puppet};
use crate::disk::write;
use crate::motion::grounded::Grounded;
use crate::{Align, Character, Options, Take};

/// The longest recording, in seconds. With the highest rate, it bounds the recorder's memory.
const LONGEST_TAKE: f64 = 1800.0;
/// The highest frame rate of a recording.
const HIGHEST_RATE: f64 = 120.0;
const LOWEST_RATE: f64 = 30.0;
/// Poses that come sooner than this share of a frame at the highest rate are left out.
const TOO_SOON: f64 = 0.8;
/// The longest gap between poses that is interpolated throughout, in seconds. In a longer one the pose holds until only
/// this much is left.
const LONGEST_LOSS: f64 = 0.25;
/// A longer gap between poses is shortened to this, in seconds.
const LONGEST_SILENCE: f64 = 2.0;
/// The frame rate at which the puppet's poses are kept. It is that of a default clip, so the two reports compare.
const SHOWN_RATE: f64 = 30.0;
/// A pose that comes less than this many seconds after a frame still counts for that frame, since senders round their
/// clocks.
const SAME_TIME: f64 = 1e-3;

/// Keeps a performer's poses for the whole-clip solve, and what a [`Puppet`] made of them for its report.
pub struct Recorder {
    character: Character,
    /// The performer's poses, each with its time in the recording, in seconds.
    poses: Vec<(f64, Pose)>,
    /// The puppet's bones in each frame so far, at [`SHOWN_RATE`].
    shown: Vec<Rigid>,
    /// The puppet's bones after the latest pose.
    latest: Vec<Rigid>,
}

impl Recorder {
    /// Makes an empty recorder for puppets of this character.
    pub fn new(character: &Character) -> Self {
        Self { character: character.clone(), poses: Vec::new(), shown: Vec::new(), latest: Vec::new() }
    }

    /// Adds a pose that the puppet has just followed. It is an error once the take is 30 minutes long.
    pub fn push(&mut self, pose: &Pose, puppet: &Puppet) -> Result<()> {
        if !Arc::ptr_eq(&puppet.character.identity, &self.character.identity) {
            return Err(Error::invalid("the puppet is of another character than the recorder"));
        }
        let step = self.poses.last().map(|(_, last)| pose.time - last.time);
        // A clock that has been set back goes on from here.
        let step = step.map(|step| if step >= 0.0 { step.min(LONGEST_SILENCE) } else { LONGEST_LOSS });
        let time = self.duration() + step.unwrap_or(0.0);
        if time > LONGEST_TAKE {
            return Err(Error::unsupported(format!("the recording is full at {} minutes", LONGEST_TAKE / 60.0)));
        }
        while !self.latest.is_empty() && (self.shown.len() / self.latest.len()) as f64 / SHOWN_RATE + SAME_TIME < time {
            self.shown.extend_from_slice(&self.latest);
        }
        puppet.poses.frame(0).clone_into(&mut self.latest);
        if step.is_none_or(|step| step >= TOO_SOON / HIGHEST_RATE) {
            self.poses.push((time, pose.clone()));
        }
        Ok(())
    }

    /// The length of the recording so far, in seconds.
    pub fn duration(&self) -> f64 {
        self.poses.last().map_or(0.0, |&(time, _)| time)
    }

    /// Writes the performer's motion as a BVH file, in metres, at the sender's rate and with lost frames filled in.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write::write(path.as_ref(), &[self.to_bvh()?], &self.character.inputs).map(drop)
    }

    /// Gives the text of the file that [`save`](Self::save) would write.
    pub fn to_bvh(&self) -> Result<String> {
        // A receiver's last pose has every bone that was ever sent.
        let (_, last) = self.poses.last().ok_or_else(nothing_recorded)?;
        let build = Performer::new(last)?.build;
        let period = median(self.poses.windows(2).map(|pair| (pair[1].0 - pair[0].0) as f32));
        let rate =
            period.map_or(LOWEST_RATE, |period| f64::from(period).recip().round().clamp(LOWEST_RATE, HIGHEST_RATE));
        let frames = (self.duration() * rate).round() as usize + 1;

        let empty = Track { translations: Vec::new(), rotations: Vec::new() };
        let mut tracks = vec![empty; build.local(last).count()];
        for time in (0..frames).map(|frame| frame as f64 / rate) {
            let next = self.poses.partition_point(|&(other, _)| other < time).min(self.poses.len() - 1);
            let (start, from) = &self.poses[next.saturating_sub(1)];
            let (end, to) = &self.poses[next];
            let amount =
                (1.0 - (end - time) / (end - start).clamp(f64::MIN_POSITIVE, LONGEST_LOSS)).clamp(0.0, 1.0) as f32;
            for ((track, from), to) in tracks.iter_mut().zip(build.local(from)).zip(build.local(to)) {
                track.translations.push(from.translation.lerp(&to.translation, amount));
                track.rotations.push(rotation::blend(from.rotation, to.rotation, amount));
            }
        }
        Ok(build.bvh(LocalClip { rate, frames, tracks }))
    }

    /// Measures what the puppet showed, 30 times a second, against the contacts that are found in the whole `take`.
    ///
    /// The take is the one that was [saved](Self::save), or the one that was replayed.
    pub fn measure(&self, take: &Take) -> Result<Report> {
        let Character { body, model, .. } = &self.character;
        retarget_core::retarget::transfer::check_pairing(&take.calibration.recognised.bone_map, &body.rig.bone_map)?;
        let options = Options { align: Align::Start, ..Options::default() };
        let draft = Grounded::new(take, &self.character, SHOWN_RATE, &options)?.draft();
        let shown = self.shown(take, &draft.poses)?;
        let [plain, shown] =
            [&draft.poses, &shown].map(|poses| model.animation("", self.character.baker().clip(poses)));
        let measured_skin = self.character.measured_skin();
        let source = &draft.source;
        let contacts = &draft.contacts;
        Ok(quality::report(&Subject { model, measured_skin, source, contacts, limp_from: None }, Some(&plain), &shown))
    }

    /// The puppet's recorded poses, on the frames of the take's `plain` transfer and turned to its starting heading.
    fn shown(&self, take: &Take, plain: &WorldClip) -> Result<WorldClip> {
        let clip = &take.raw.clip;
        let bones = self.latest.len();
        if bones == 0 {
            return Err(nothing_recorded());
        }
        // The take ends where the recording does, but may have lost some frames at its start.
        let duration = (clip.frames - 1 - take.calibration.lead_frames) as f64 / clip.rate;
        let skipped = ((self.duration() - duration) * SHOWN_RATE).round() as usize;
        let mut shown = WorldClip::from_fn(plain.rate, plain.frames(), bones, |frame, pose| {
            pose.copy_from_slice(self.shown.chunks_exact(bones).nth(skipped + frame).unwrap_or(&self.latest));
        });
        let turn = plain.frame(0)[0].rotation * shown.frame(0)[0].rotation.inverse();
        shown.transform(Rigid::new(Default::default(), rotation::about(UP, rotation::twist(turn, UP))));
        Ok(shown)
    }
}

fn nothing_recorded() -> Error {
    Error::invalid("no pose has been recorded")
}
