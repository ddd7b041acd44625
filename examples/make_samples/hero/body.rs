//! The hero from the neck down. Limbs are modelled on the left and mirrored.

use super::bones::{FINGERS, bone, hand_rotation};
use super::mesh::{Part, Section, Shape, Weights, chain, circle, shared_with};
use super::{BELT, BOOTS, SKIN, TRIM, TROUSERS, TUNIC};
use crate::curve::ease;
use crate::space::{Rotation, Vector, vector};

pub fn parts() -> Vec<Part> {
    let limbs = [arm(), hand(), leg(), boot()].into_iter().flatten().flat_map(Part::with_twin);
    trunk().into_iter().chain(limbs).collect()
}

fn trunk() -> Vec<Part> {
    // Height, half width and half depth.
    let upright = |sides, cuts: &[(f64, f64, f64)]| {
        let sections: Vec<_> = cuts.iter().map(|&(y, width, depth)| (vector(0.0, y, 0.0), width, depth)).collect();
        Shape::tube(sides, Vector::x(), &sections)
    };
    let tunic = [
        (0.605, 0.188, 0.128),
        (0.64, 0.178, 0.122),
        (0.68, 0.16, 0.113),
        (0.72, 0.146, 0.105),
        (0.76, 0.15, 0.11),
        (0.8, 0.158, 0.117),
        (0.845, 0.17, 0.126),
        (0.89, 0.183, 0.134),
        (0.935, 0.193, 0.137),
        (0.98, 0.196, 0.131),
        (1.02, 0.19, 0.118),
        (1.055, 0.172, 0.1),
        (1.082, 0.135, 0.08),
        (1.098, 0.07, 0.06),
    ];
    let hem = [(0.588, 0.18, 0.12), (0.59, 0.194, 0.134), (0.61, 0.191, 0.131), (0.616, 0.18, 0.122)];
    let belt = [(0.69, 0.152, 0.108), (0.695, 0.161, 0.118), (0.74, 0.156, 0.116), (0.745, 0.146, 0.106)];
    let collar = [(1.08, 0.085, 0.08), (1.095, 0.09, 0.083), (1.112, 0.08, 0.074), (1.116, 0.055, 0.052)];
    let seat = [(0.515, 0.04, 0.04), (0.53, 0.1, 0.075), (0.565, 0.15, 0.1), (0.62, 0.16, 0.105)];
    let neck = [1.07, 1.11, 1.14, 1.17, 1.2].map(|y| (y, 0.056, 0.054));
    let buckle = Shape::ellipsoid(10, vector(0.0, 0.718, 0.116), vector(0.036, 0.032, 0.012), Rotation::identity());
    vec![
        upright(24, &tunic).skinned(&TUNIC, trunk_weights),
        upright(24, &hem).skinned(&TRIM, trunk_weights),
        upright(24, &belt).skinned(&BELT, trunk_weights),
        buckle.skinned(&TRIM, trunk_weights),
        upright(16, &collar).rigid(&TRIM, "chest"),
        upright(16, &seat).skinned(&TROUSERS, trunk_weights),
        upright(12, &neck).skinned(&SKIN, chain("chest", &[("neck", 0.03), ("head", 0.03)])),
    ]
}

/// The spine carries the trunk; the clavicles pull on its top corners and the thighs on its hem.
fn trunk_weights(point: Vector) -> Weights {
    let spine = chain("pelvis", &[("spine", 0.07), ("chest", 0.09)])(point);
    let clavicle = 0.8 * ease(0.06, 0.2, point.x.abs()) * ease(0.9, 1.03, point.y);
    let weights = shared_with(spine, if point.x > 0.0 { "shoulder.L" } else { "shoulder.R" }, clavicle);
    let thighs = 0.55 * ease(0.7, 0.55, point.y);
    let left = thighs * ease(-0.08, 0.08, point.x);
    shared_with(shared_with(weights, "thigh.R", (thighs - left) / (1.0 - left)), "thigh.L", left)
}

/// Round sections, each as a share of a bone's length and a radius.
fn round(name: &str, cuts: &[(f64, f64)]) -> Vec<Section> {
    cuts.iter().map(|&(share, radius)| (bone(name).at(share), radius, radius)).collect()
}

fn arm() -> Vec<Part> {
    let weights = chain("shoulder.L", &[("upper_arm.L", 0.07), ("forearm.L", 0.05), ("hand.L", 0.025)]);
    let tube = |sections: &[Section]| Shape::tube(14, Vector::z(), sections);
    let sleeve = [(0.04, 0.067), (0.17, 0.07), (0.32, 0.068), (0.5, 0.065)];
    // The sleeve starts level inside the chest and turns down the arm, which rounds the shoulder.
    let yoke = [(0.25, 0.05), (0.55, 0.062), (0.82, 0.065)];
    let cuff = [(0.47, 0.062), (0.48, 0.069), (0.55, 0.068), (0.56, 0.054)];
    let upper = round("upper_arm.L", &[(0.45, 0.054), (0.65, 0.053), (0.8, 0.049), (0.9, 0.046), (1.0, 0.045)]);
    let lower = round(
        "forearm.L",
        &[(0.11, 0.047), (0.22, 0.05), (0.4, 0.049), (0.8, 0.035), (0.93, 0.032), (1.0, 0.031), (1.08, 0.022)],
    );
    let bracer = [(0.46, 0.046), (0.47, 0.054), (0.68, 0.048), (0.87, 0.042), (0.88, 0.032)];
    vec![
        tube(&[round("shoulder.L", &yoke), round("upper_arm.L", &sleeve)].concat()).skinned(&TUNIC, weights),
        tube(&round("upper_arm.L", &cuff)).skinned(&TRIM, weights),
        tube(&[upper, lower].concat()).skinned(&SKIN, weights),
        tube(&round("forearm.L", &bracer)).skinned(&BOOTS, weights),
    ]
}

fn hand() -> Vec<Part> {
    let palm = [
        (-0.1, 0.026, 0.022),
        (0.1, 0.034, 0.024),
        (0.4, 0.047, 0.023),
        (0.75, 0.051, 0.021),
        (0.98, 0.049, 0.017),
        (1.08, 0.036, 0.009),
    ];
    let palm = palm.map(|(share, width, depth)| (bone("hand.L").at(share), width, depth));
    let palm =
        Shape::tube(12, hand_rotation() * Vector::z(), &palm).skinned(&SKIN, chain("forearm.L", &[("hand.L", 0.025)]));
    FINGERS.iter().map(|&(name, ..)| finger(name)).chain([palm]).collect()
}

fn finger(name: &str) -> Part {
    let names = [1, 2, 3].map(|number| format!("{name}.0{number}.L"));
    let radius = if name == "thumb" { 0.016 } else { 0.0125 };
    // The segments are in line, so shares of the first one reach them all.
    let cuts = [(-0.5, 1.0), (0.3, 1.0), (1.0, 1.0), (1.5, 0.95), (2.0, 0.92), (2.65, 0.85), (3.0, 0.45)];
    let sections = round(&names[0], &cuts.map(|(share, taper)| (share, radius * taper)));
    let links = names.each_ref().map(|name| (name.as_str(), 0.012));
    Shape::tube(6, hand_rotation() * Vector::y(), &sections).skinned(&SKIN, chain("hand.L", &links))
}

fn leg() -> Vec<Part> {
    let thigh = [
        (-0.25, 0.04),
        (-0.12, 0.066),
        (0.05, 0.08),
        (0.22, 0.086),
        (0.42, 0.084),
        (0.62, 0.078),
        (0.78, 0.072),
        (0.9, 0.068),
        (1.0, 0.066),
    ];
    let shin = [(0.1, 0.065), (0.22, 0.064), (0.45, 0.056)];
    let sections = [round("thigh.L", &thigh), round("shin.L", &shin)].concat();
    vec![
        Shape::tube(14, Vector::x(), &sections)
            .skinned(&TROUSERS, chain("pelvis", &[("thigh.L", 0.07), ("shin.L", 0.06)])),
    ]
}

fn boot() -> Vec<Part> {
    const SOLE_THICKNESS: f64 = 0.022;
    /// From heel to toe: Z, half width, and the height of the upper.
    const LAST: [(f64, f64, f64); 11] = [
        (-0.082, 0.022, 0.06),
        (-0.07, 0.045, 0.1),
        (-0.04, 0.06, 0.135),
        (0.0, 0.064, 0.15),
        (0.05, 0.067, 0.135),
        (0.09, 0.071, 0.108),
        (0.125, 0.073, 0.098),
        (0.16, 0.071, 0.097),
        (0.19, 0.06, 0.088),
        (0.21, 0.042, 0.07),
        (0.22, 0.02, 0.045),
    ];
    let x = bone("foot.L").head.x;
    let upper = LAST.map(|(z, width, height)| {
        // A dome, whose underside is pressed flat inside the sole.
        let rise = |angle: f64| (SOLE_THICKNESS + (height - SOLE_THICKNESS) * angle.sin()).max(SOLE_THICKNESS / 2.0);
        circle(14).map(|angle| vector(x + width * angle.cos(), rise(angle), z)).collect()
    });
    let sole = LAST.map(|(z, width, _)| {
        let half = [(width, 0.0), (width + 0.005, 0.004), (width + 0.005, SOLE_THICKNESS)];
        let outline = half.into_iter().chain(half.into_iter().rev().map(|(out, y)| (-out, y)));
        outline.map(|(out, y)| vector(x + out, y, z + 0.03 * (z - 0.07))).collect()
    });
    let shaft = [(0.4, 0.062), (0.6, 0.064), (0.78, 0.059), (0.92, 0.059), (1.05, 0.061), (1.2, 0.056)];
    let cuff = round("shin.L", &[(0.265, 0.06), (0.27, 0.076), (0.32, 0.08), (0.48, 0.073), (0.5, 0.06)]);
    vec![
        Shape::loft(&upper).skinned(&BOOTS, boot_weights),
        Shape::loft(&sole).skinned(&BELT, boot_weights),
        Shape::tube(14, Vector::x(), &round("shin.L", &shaft)).skinned(&BOOTS, boot_weights),
        Shape::tube(14, Vector::x(), &cuff).rigid(&BOOTS, "shin.L"),
    ]
}

/// The ankle bends by height alone, which keeps the heel and the sole rigid on the foot.
fn boot_weights(point: Vector) -> Weights {
    shared_with(
        chain("foot.L", &[("toe.L", 0.03)])(point),
        "shin.L",
        ease(0.09, 0.17, point.y) * ease(0.12, 0.06, point.z),
    )
}
