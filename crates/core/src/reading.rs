//! Chooses among the ways to read a character, by what each does to its skin.

use crate::anatomy::{Finding, RoleOverrides, Trust};
use crate::data::model::Model;
use crate::error::Result;
use crate::quality::{Strain, strain};
use crate::target::TargetBody;
use crate::wording::quote;

/// A right reading tears even a carelessly weighted skin by less than this in the trial poses, in metres on the stage.
const TORN: f32 = 0.25;

/// The body as the file's tree has it or, if that tears the skin, as the skin alone does.
///
/// No finding is surer than the trial of the skin. As with [`TargetBody::new`], the model may be reposed.
pub fn body_of(model: &mut Model, corrections: &RoleOverrides) -> Result<TargetBody> {
    let file = model.rests();
    let read = |model: &mut Model, trust| -> Result<(TargetBody, Option<Strain>)> {
        let body = TargetBody::with_trust(model, corrections, trust)?;
        let strain = strain(model, &body);
        Ok((body, strain))
    };
    let tear = |reading: &Result<(TargetBody, Option<Strain>)>| Some(reading.as_ref().ok()?.1?.size);
    let mut best = read(model, Trust::WeightedLinks);
    if best.is_err() && corrections.is_empty() || tear(&best) > Some(TORN) {
        let first = model.rests();
        model.set_rests(&file);
        match read(model, Trust::Nothing) {
            second if tear(&second).is_some_and(|size| size <= TORN) => best = second,
            _ => model.set_rests(&first),
        }
    }
    let (mut body, strain) = best?;
    if let Some(strain) = strain {
        let trial = finding(model, strain);
        let findings = &mut body.recognised.findings;
        findings.iter_mut().for_each(|finding| finding.confidence = finding.confidence.min(trial.confidence));
        findings.push(trial);
    }
    Ok(body)
}

/// A tear of [`TORN`] leaves a confidence of 75%.
fn finding(model: &Model, Strain { size, joints }: Strain) -> Finding {
    let [one, other] = joints.map(|joint| match &*model.skeleton.names()[joint] {
        "" => format!("[{}]", model.nodes[joint].index),
        name => quote(name),
    });
    let reason = match size > TORN {
        true => format!("trial poses tear it by {:.0} cm between {one} and {other}", size * 100.0),
        false => "it holds together in trial poses".to_owned(),
    };
    Finding { subject: "skin", reason, confidence: 0.5 + 0.5 / (1.0 + (size / TORN).powi(4)) }
}
