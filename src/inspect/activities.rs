//! What happens in a take, and a recipe that cuts it into those clips.

use std::collections::BTreeMap;
use std::path::Path;

use retarget_core::anatomy::standard;
use retarget_core::error::{Error, Result};
use retarget_core::source::activity::{self, Action, Stretch};
use retarget_core::source::contact;
use retarget_core::source::motion::SourceMotion;
use serde::Serialize;

use super::template;
use crate::{Inspection, Take};

/// A take is looked at this many times a second, which is enough for a sprinter's steps.
const RATE: f64 = 60.0;

const HEADER: &str = "\
# Rename the clips that you want, delete the others, and pass this file with --recipe.
#
# Walks and runs are one stride from the left foot's landing, so that they blend in phase.
# For the same clips in place, add --root-motion in-place and another output.

root-motion = \"root\"
";

/// A stretch of a take in which the performer does one thing.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Activity {
    /// What the performer does.
    pub action: Action,
    /// When it begins, in seconds, as a recipe's `[[clip]]` counts them.
    pub from: f64,
    /// When it ends, in seconds.
    pub to: f64,
    /// The mean speed over the floor, in metres a second. If the take's units are unknown, it is an adult's.
    pub speed: f32,
    /// How far the body turns, in degrees to the left.
    pub turn_deg: f32,
    /// How far to the left of its heading the body travels, in degrees: 90 in a strafe, and 180 backwards.
    pub direction_deg: f32,
}

impl Activity {
    /// What tells it from others of its kind, in words: its speed and direction, or its turn.
    pub fn details(&self) -> String {
        let side = |degrees: f32| if degrees > 0.0 { "left" } else { "right" };
        match (self.action, self.direction_deg.abs()) {
            (Action::Walk | Action::Run, ..45.0) => format!("{:.2} m/s", self.speed),
            (Action::Walk | Action::Run, 135.0..) => format!("{:.2} m/s backwards", self.speed),
            (Action::Walk | Action::Run, _) => format!("{:.2} m/s to the {}", self.speed, side(self.direction_deg)),
            (Action::Turn, _) => {
                format!("{:.0}° to the {} at {:.2} m/s", self.turn_deg.abs(), side(self.turn_deg), self.speed)
            }
            _ => String::new(),
        }
    }
}

impl Take {
    /// The idles, straight walks and runs, turns, jumps, and times on a seat or the floor, in order.
    pub fn activities(&self) -> Result<Vec<Activity>> {
        let rate = RATE.min(self.raw.clip.rate);
        let source = SourceMotion::with_cycle(&self.raw, &self.calibration, rate, false, &mut Vec::new());
        let mut source = source.map_err(|error| error.in_file(&self.path))?;
        let contacts = contact::ground(&mut source, &mut Vec::new());
        let leg = self.calibration.leg_length;
        let size = standard::likely_unit(leg).map_or(1.0, |(_, metres)| leg * metres / standard::LEG);
        // Rounded inwards, so that a clip lies within its take.
        let hundredths = |frame: usize| 100.0 * frame as f64 / rate;
        let activity = |Stretch { action, frames, speed, turn, drift }| Activity {
            action,
            from: hundredths(frames.start).round() / 100.0,
            to: hundredths(frames.end - 1).floor() / 100.0,
            speed: speed * size,
            turn_deg: turn.to_degrees(),
            direction_deg: drift.to_degrees(),
        };
        Ok(activity::find(&source, &contacts).into_iter().map(activity).collect())
    }
}

/// Writes a [`Recipe`](crate::Recipe) with a `[[clip]]` for each [`Activity`] of some takes, to a .toml file. One that
/// somebody has written or changed is kept, with an error, unless it is to be replaced by `force`.
pub fn write_recipe(inspections: &[Inspection], path: impl AsRef<Path>, force: bool) -> Result<()> {
    let text = recipe_text(inspections).map_err(|error| error.in_file(path.as_ref()));
    template::save("recipe", text, inspections, path.as_ref(), force)
}

fn recipe_text(inspections: &[Inspection]) -> Result<String> {
    let quoted = |text: &str| toml::Value::from(text).to_string();
    let mut counts = BTreeMap::new();
    let mut text = HEADER.to_owned();
    for inspection in inspections {
        let take = glob::Pattern::escape(&inspection.file.file_name().unwrap_or_default().to_string_lossy());
        for activity in &inspection.activities {
            let Activity { action, from, to, .. } = activity;
            let number = counts.entry(action.name()).and_modify(|count| *count += 1).or_insert(1);
            let name = format!("name = \"{}_{number}\"    # {}", action.name(), activity.details());
            let mut lines = vec![name.trim_end_matches([' ', '#']).to_owned(), format!("take = {}", quoted(&take))];
            lines.extend(inspection.animation.iter().map(|name| format!("animation = {}", quoted(name))));
            lines.extend(inspection.actor.iter().map(|number| format!("actor = {number}")));
            lines.push(format!("from = {from:.2}\nto = {to:.2}"));
            lines.extend(match action {
                Action::Walk | Action::Run => Some("edit = [{ op = \"loop\", foot = \"left\" }]".to_owned()),
                Action::Idle => Some("edit = [{ op = \"loop\", shortest = \"50%\" }]".to_owned()),
                _ => None,
            });
            text += &format!("\n[[clip]]\n{}\n", lines.join("\n"));
        }
    }
    if counts.is_empty() {
        return Err(Error::invalid("no idle, gait, turn, jump or time on the floor was found to make a clip of")
            .with_help("name at least one take, or write the [[clip]] entries yourself"));
    }
    Ok(text)
}
