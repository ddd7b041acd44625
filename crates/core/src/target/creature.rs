//! Makes a target body of a creature. Its rest pose is taken to be how it stands.

use super::{Skin, Stage, Surface, TargetBody, riders, skin};
use crate::anatomy::{self, CreatureChains, Evidence, LimbKind, Recognised, Rig, standard};
use crate::data::model::Model;
use crate::error::{Error, ErrorKind, Result};
use crate::math::{Quat, Rigid, UP, Vec3, centroid, horizontal};

/// A sole is the skin of a foot within this share of the leg's length of its lowest.
const SOLE_DEPTH: f32 = 0.04;

impl TargetBody {
    /// The chains that a character seems to have, if it seems to be a creature.
    pub fn propose(model: &Model) -> Option<CreatureChains> {
        anatomy::propose(&evidence(model, &Skin::at_rest(model)))
    }

    pub fn of_creature(model: &Model, chains: &CreatureChains) -> Result<Self> {
        let skeleton = &model.skeleton;
        let mut skin = Skin::at_rest(model);
        let mut bone_map = chains.bone_map();
        let rest = skeleton.rest_world();
        let evidence = evidence(model, &skin);
        let (facing, size) = (bone_map.facing(&rest), bone_map.leg_length(&rest));
        let soles: Vec<Vec3> = bone_map.limbs.iter().map(|leg| sole(&evidence, leg.last(), size)).collect();
        bone_map.stand(&rest, facing, &soles);
        let frames: Vec<Quat> = rest.iter().map(|joint| joint.rotation.inverse() * facing).collect();
        let mut rig = Rig::new(skeleton, &bone_map, &frames, &rest);
        let (carriers, followers) = riders::carriers(model, &evidence, &rig, &skin);
        skin.assign(&rig, &carriers);

        let floor = soles.iter().map(|sole| sole.y).fold(f32::MAX, f32::min);
        let tops = skin.vertices.iter().filter(|vertex| vertex.bone.is_some()).map(|vertex| vertex.place.y);
        let top = tops.chain(rig.rest.iter().map(|bone| bone.translation.y)).fold(f32::MIN, f32::max);
        let middle = bone_map.between_sockets(LimbKind::Leg, &rest);
        let scale = standard::HEIGHT / (top - floor);
        if !(scale.is_normal() && rig.leg_length().is_normal() && middle.y > floor) {
            let error = Error::new(ErrorKind::Unrecognised, "the creature does not stand on its legs in its rest pose");
            return Err(error.with_help("export it standing, with Y up, and give each leg from its socket to its foot"));
        }
        let stage = Stage { origin: horizontal(middle) + UP * floor, turn: facing.inverse(), scale };
        stage.place(&mut rig, &mut skin, &rest);
        let neutral = vec![Rigid::identity(); rig.bones.len()];
        let surface = Surface::new(model, &rig, &skin, &carriers, &stage);
        let recognised = Recognised { bone_map, findings: Vec::new() };
        let twists = Vec::new();
        Ok(Self {
            recognised,
            stance: Default::default(),
            stage,
            rig,
            neutral,
            ankle_height: 0.0,
            skin,
            surface,
            attachments: Vec::new(),
            twists,
            followers,
            carriers,
            masses: Default::default(),
            loose: Default::default(),
        })
    }
}

fn evidence<'a>(model: &'a Model, skin: &Skin) -> Evidence<'a> {
    Evidence::new(&model.skeleton, vec![model.skeleton.rest_world()], true, &skin::bones(model), skin.flesh())
}

/// The middle of the underside of a foot's skin, or of its joints if it has none.
fn sole(evidence: &Evidence, foot: usize, leg_length: f32) -> Vec3 {
    let mut points: Vec<Vec3> = evidence.points_below(foot).collect();
    if points.is_empty() {
        points.extend(evidence.subtree(foot).into_iter().map(|joint| evidence.place(joint)));
    }
    let lowest = points.iter().map(|point| point.y).fold(f32::MAX, f32::min);
    horizontal(centroid(points.into_iter().filter(|point| point.y <= lowest + SOLE_DEPTH * leg_length))) + UP * lowest
}
