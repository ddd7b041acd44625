//! One take through the whole pipeline.

use std::path::PathBuf;

use super::{Align, Character, FrameRate, Options, Take};
use crate::anatomy::LimbKind;
use crate::animation::Animation;
use crate::contact::{self, Contacts};
use crate::error::{Error, Result, Warning};
use crate::figure::Figure;
use crate::math::rotation::{about, heading};
use crate::math::{Rigid, UP, Vec3, horizontal, unit};
use crate::performance::Performance;
use crate::{constrain, transfer};

/// The rates that a result can have, in frames a second.
const FRAME_RATES: std::ops::RangeInclusive<f64> = 1.0..=1000.0;
/// A path shorter than this has no direction to speak of, in metres.
const SHORTEST_TRAVEL: f32 = 0.3;

/// A take on one character.
#[derive(Debug, Clone)]
pub struct Motion {
    pub(super) animation: Animation,
    pub(super) take_path: PathBuf,
    warnings: Vec<Warning>,
}

impl Motion {
    pub(super) fn new(character: &Character, take: &Take, options: &Options) -> Result<Self> {
        let Character { model, figure, .. } = character;
        let rate = match options.frame_rate {
            FrameRate::Fixed(rate) => rate,
            FrameRate::Source => take.recording.clip.rate,
        };
        if !FRAME_RATES.contains(&rate) {
            return Err(
                Error::invalid(format!("{rate} is no usable frame rate")).with_help("choose one from 1 to 1000")
            );
        }
        let mut warnings = Vec::new();
        let mut performance = Performance::new(&take.recording, &take.survey, rate, &mut warnings);
        let placement = placement(&performance, figure, options.align);
        performance.poses.transform(placement);
        let contacts: Contacts = contact::ground(&mut performance, &mut warnings);
        let mut poses = transfer::transfer(&performance, figure);
        if options.contacts {
            constrain::hold(figure, &performance, &contacts, &Default::default(), &mut poses);
        }
        if std::env::var("DEBUG").is_ok() {
            eprintln!(
                "belt {:?} feet {} ankle {}",
                contacts.belt.as_slice(),
                performance.has_feet,
                performance.ankle_height
            );
            contacts.supports.iter().for_each(|c| {
                eprint!(
                    "{:?}{:?}{}{} ",
                    c.part,
                    c.frames,
                    if c.stuck { "" } else { "~" },
                    if c.height > 0.0 { format!("@{:.2}", c.height) } else { String::new() }
                )
            });
            contacts.touches.iter().for_each(|c| eprint!("T{}{:?}{:?} ", c.limb, c.region, c.frames()));
        }
        let animation = model.animation(&take.name, &transfer::to_clip(&poses, figure, &model.skeleton));
        Ok(Self { animation, take_path: take.path.clone(), warnings })
    }

    /// What was repaired in the take, and what could not be met on this character.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }
}

/// The turn and shift that put a performance where it belongs on the figure's stage.
fn placement(performance: &Performance, figure: &Figure, align: Align) -> Rigid {
    let (body, poses) = (&performance.rig.body, &performance.poses);
    let hips = |frame| horizontal(body.between_sockets(LimbKind::Leg, poses.frame(frame)));
    // Hips and shoulders swing against each other in a stride, so together they show the way.
    let across: Vec3 =
        [LimbKind::Leg, LimbKind::Arm].iter().map(|&kind| unit(body.across_sockets(kind, poses.frame(0)))).sum();
    let travel = hips(poses.frames() - 1) - hips(0);
    let facing = match align {
        Align::None => {
            return Rigid::new(
                horizontal(figure.stage.point(Vec3::zeros())) / figure.stride_scale(),
                figure.stage.turn,
            );
        }
        Align::Travel if travel.norm() > SHORTEST_TRAVEL => travel,
        Align::Start | Align::Travel => across.cross(&UP),
    };
    let turn = about(UP, -heading(facing));
    Rigid::new(turn * -hips(0), turn)
}
