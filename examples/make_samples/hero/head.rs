//! The hero's head, face and hair. Features are placed on the skull by two angles, in degrees: round from the
//! nose to the left, and up from the level of its centre.

use super::bones::bone;
use super::mesh::{Part, Shape, chain, circle};
use super::{EYES, HAIR, PUPILS, SKIN, TRIM};
use crate::curve::{Key, ease, eased};
use crate::space::{Vector, pitch, vector, yaw};

const CENTRE: Vector = vector(0.0, 1.305, 0.012);
const RADII: Vector = vector(0.162, 0.175, 0.158);

/// How high the hair begins, all the way round: a parted fringe, sideburns, the ears and the nape.
const HAIRLINE: [Key; 14] = [
    (0.0, 31.0),
    (20.0, 46.0),
    (50.0, 26.0),
    (70.0, -14.0),
    (90.0, 6.0),
    (120.0, -28.0),
    (180.0, -42.0),
    (240.0, -28.0),
    (270.0, 6.0),
    (290.0, -14.0),
    (310.0, 22.0),
    (330.0, 25.0),
    (345.0, 26.0),
    (360.0, 31.0),
];

pub fn parts() -> Vec<Part> {
    let smile = stroke(&[(-15.0, -27.0), (-9.0, -31.0), (0.0, -32.5), (9.0, -31.0), (15.0, -27.0)], 0.004);
    let brow = stroke(&[(12.0, 15.0), (18.0, 17.5), (25.0, 18.0), (32.0, 16.0), (36.0, 13.0)], 0.0055);
    let middle = [
        skull().rigid(&SKIN, "head"),
        hair().rigid(&HAIR, "head"),
        feature(0.0, -15.0, 0.0, vector(0.019, 0.016, 0.02)).rigid(&SKIN, "head"),
        smile.rigid(&PUPILS, "head"),
    ];
    let left = [
        feature(23.0, -2.0, -0.002, vector(0.031, 0.035, 0.009)).rigid(&EYES, "head"),
        feature(21.5, -2.0, 0.004, vector(0.021, 0.027, 0.0055)).rigid(&PUPILS, "head"),
        feature(23.5, 1.0, 0.0085, vector(0.0055, 0.006, 0.002)).rigid(&EYES, "head"),
        brow.rigid(&HAIR, "head"),
        Shape::ellipsoid(10, on_skull(90.0, -9.0, 0.006), vector(0.025, 0.036, 0.014), yaw(45.0)).rigid(&SKIN, "head"),
    ];
    middle.into_iter().chain(left.into_iter().flat_map(Part::with_twin)).chain(ponytail()).collect()
}

/// A point `lift` metres off the skull, which narrows towards the chin.
fn on_skull(round: f64, up: f64, lift: f64) -> Vector {
    let direction = yaw(round) * pitch(-up) * Vector::z();
    let jaw = ease(0.0, -80.0, up);
    let radii = vector(RADII.x * (1.0 - 0.08 * jaw), RADII.y, RADII.z);
    CENTRE + direction.component_mul(&radii) + direction * lift + Vector::z() * 0.022 * jaw
}

fn skull() -> Shape {
    let ring = |i| circle(24).map(|round| on_skull(round.to_degrees(), -84.0 + 12.0 * f64::from(i), 0.0)).collect();
    Shape::loft(&(0..15).map(ring).collect::<Vec<_>>())
}

fn hair() -> Shape {
    // The share of the way from the hairline to the crown, and the thickness there.
    let rows = [
        (0.0, -0.01),
        (0.0, 0.01),
        (0.07, 0.019),
        (0.2, 0.022),
        (0.36, 0.023),
        (0.52, 0.023),
        (0.68, 0.022),
        (0.82, 0.021),
        (0.95, 0.02),
    ];
    Shape::loft(&rows.map(|(share, thickness)| {
        let point = |round: f64| {
            let hairline = eased(&HAIRLINE, round);
            on_skull(round, hairline + (90.0 - hairline) * share, thickness)
        };
        circle(36).map(f64::to_degrees).map(point).collect()
    }))
}

/// An ellipsoid that lies against the skull.
fn feature(round: f64, up: f64, lift: f64, radii: Vector) -> Shape {
    let sides = if radii.x < 0.01 { 6 } else { 12 };
    Shape::ellipsoid(sides, on_skull(round, up, lift), radii, yaw(round) * pitch(-up))
}

/// A line drawn on the face, thinner at its ends.
fn stroke(path: &[(f64, f64); 5], radius: f64) -> Shape {
    let radii = [0.5, 0.9, 1.0, 0.9, 0.5].map(|taper| radius * taper);
    let sections: Vec<_> = path.iter().zip(radii).map(|(&(round, up), r)| (on_skull(round, up, 0.0), r, r)).collect();
    Shape::tube(6, Vector::y(), &sections)
}

fn ponytail() -> [Part; 2] {
    // The bone's number, a share of its length, and the radius there.
    let tube = |cuts: &[(u8, f64, f64)]| {
        let section = |&(number, share, radius)| (bone(&format!("ponytail.0{number}")).at(share), radius, radius);
        Shape::tube(12, Vector::x(), &cuts.iter().map(section).collect::<Vec<_>>())
    };
    let tail = [
        (1, -0.2, 0.03),
        (1, 0.35, 0.028),
        (1, 0.75, 0.041),
        (2, 0.2, 0.051),
        (2, 0.55, 0.057),
        (2, 0.9, 0.057),
        (3, 0.3, 0.052),
        (3, 0.7, 0.044),
        (4, 0.1, 0.033),
        (4, 0.55, 0.019),
        (4, 1.0, 0.003),
    ];
    let band = [(1, 0.15, 0.03), (1, 0.2, 0.04), (1, 0.4, 0.04), (1, 0.45, 0.028)];
    let weights =
        chain("head", &[("ponytail.01", 0.03), ("ponytail.02", 0.05), ("ponytail.03", 0.05), ("ponytail.04", 0.05)]);
    [tube(&tail).skinned(&HAIR, weights), tube(&band).skinned(&TRIM, weights)]
}
