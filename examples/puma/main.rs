//! A six-axis robot arm reaches full poses within its limits: `cargo run --example puma`.

mod arm;

use std::f32::consts::FRAC_1_SQRT_2;

use mocap_retarget::ik::{Goal, Pose, Solver};

fn main() -> mocap_retarget::Result<()> {
    let down = [1.0, 0.0, 0.0, 0.0];
    let ahead = [0.0, FRAC_1_SQRT_2, 0.0, FRAC_1_SQRT_2];
    let stops = [
        ("above the part", [0.5, -0.3, -0.1], down),
        ("on the part", [0.5, -0.3, -0.3], down),
        ("into the machine", [0.6, 0.3, 0.2], ahead),
        ("on the shelf behind", [-0.5, 0.2, -0.2], down),
        ("too far away", [1.5, 0.0, 0.0], ahead),
    ];
    let mut pose = Pose::new(arm::skeleton()?);
    let mut solver = Solver::default().with_tolerance(1e-5, 1e-4);
    for (name, position, rotation) in stops {
        let goals = [Goal::position(arm::FLANGE, position), Goal::orientation(arm::FLANGE, rotation)];
        let outcome = solver.solve(&mut pose, &goals)?;
        let angles: Vec<f32> = (0..arm::LINKS.len()).map(|axis| pose.coordinates(axis)[0].to_degrees()).collect();
        println!(
            "{name:20} {angles:6.1?}  {} by {:.3} mm and {:.3} deg after {} iterations",
            if outcome.reached { "reached, off" } else { "missed" },
            outcome.distance * 1000.0,
            outcome.angle.to_degrees(),
            outcome.iterations,
        );
    }
    Ok(())
}
