//! A tail follows a moving target, by four methods: `cargo run --example tail -- out.svg`.
//!
//! Each frame is solved from the one before. The picture shows some of the frames, the latest darkest.

use std::error::Error;
use std::fmt::Write;

use mocap_retarget::ik::{Goal, Joint, Method, Pose, Skeleton, Solver};

const BONES: usize = 10;
const FRAMES: usize = 120;
/// Every so many frames are drawn, in a panel of this many pixels for each method.
const DRAWN: usize = 20;
const PANEL: f32 = 220.0;

/// It is 1 long and stands straight up, and each joint bends by 40° at most.
fn tail() -> mocap_retarget::Result<Skeleton> {
    let mut tail = Skeleton::new();
    let bone = [0.0, 1.0 / BONES as f32, 0.0];
    let joint = Joint::spherical(bone, 40f32.to_radians(), -0.2..=0.2);
    let mut last = tail.add("base", None, joint)?;
    for index in 1..BONES {
        last = tail.add(format!("tail {index}"), Some(last), joint.at(bone))?;
    }
    tail.add("tip", Some(last), Joint::fixed().at(bone))?;
    Ok(tail)
}

/// It starts out of reach on the left, and spirals in to the right.
fn target(frame: usize) -> [f32; 3] {
    let time = frame as f32 / FRAMES as f32;
    let radius = 1.15 - 0.6 * time;
    let angle = 2.1 * time - 0.6;
    [radius * angle.sin(), radius * angle.cos(), 0.0]
}

fn main() -> Result<(), Box<dyn Error>> {
    let rest = Pose::new(tail()?);
    let solvers = [
        ("CCD", Solver::new(Method::Ccd)),
        ("FABRIK", Solver::new(Method::Fabrik)),
        ("Damped least squares", Solver::new(Method::DampedLeastSquares)),
        ("Preferring the rest pose", Solver::preferring(rest.clone())),
    ];
    let width = PANEL * solvers.len() as f32;
    let height = PANEL;
    let mut svg = format!(
        "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 {width} {height}' font-family='sans-serif' \
         font-size='13' text-anchor='middle'>\n<rect width='{width}' height='{height}' fill='white'/>\n"
    );
    for (panel, (name, mut solver)) in solvers.into_iter().enumerate() {
        let pixel = |[x, y, _]: [f32; 3]| (PANEL * (panel as f32 + 0.48 + 0.65 * x), PANEL * (0.8 - 0.7 * y));
        let mut pose = rest.clone();
        let mut reached = 0;
        let mut iterations = 0;
        for frame in 0..=FRAMES {
            let outcome = solver.solve(&mut pose, &[Goal::position(BONES, target(frame))])?;
            reached += usize::from(outcome.reached);
            iterations += outcome.iterations;
            if frame % DRAWN == 0 {
                let joints = (0..=BONES).map(|joint| pixel(pose.position(joint)));
                let points: String = joints.map(|(x, y)| format!("{x:.1},{y:.1} ")).collect();
                let (x, y) = pixel(target(frame));
                let opacity = 0.25 + 0.75 * frame as f32 / FRAMES as f32;
                let line = "fill='none' stroke='#1f5fa8' stroke-width='3' stroke-linejoin='round'";
                writeln!(svg, "<polyline points='{points}' {line} opacity='{opacity:.2}'/>")?;
                writeln!(svg, "<circle cx='{x:.1}' cy='{y:.1}' r='4' fill='#e0662b'/>")?;
            }
        }
        writeln!(svg, "<text x='{}' y='{}'>{name}</text>", PANEL * (panel as f32 + 0.5), PANEL - 12.0)?;
        println!("{name}: on the target in {reached} of {} frames, in {iterations} iterations", FRAMES + 1);
    }
    if let Some(path) = std::env::args_os().nth(1) {
        std::fs::write(path, svg + "</svg>\n")?;
    }
    Ok(())
}
