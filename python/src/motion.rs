//! A motion, with the character that it is on.

use mocap_retarget::{self as library, Error, SkinMethod, SkinOptions, Skinner};
use pyo3::prelude::*;

use crate::arrays::{buffer, copy, filled, rows};
use crate::guard::{self, json};

type Buffer<'py> = Bound<'py, PyAny>;

#[pyclass(frozen)]
pub struct Motion {
    pub character: library::Character,
    pub motion: library::Motion,
}

#[pymethods]
impl Motion {
    /// The name, the number of frames, their rate, the duration, and whether it loops.
    fn facts(&self) -> (&str, usize, f32, f32, bool) {
        let motion = &self.motion;
        (motion.name(), motion.frames(), motion.rate(), motion.duration(), motion.is_loop())
    }

    /// The translations and the rotations.
    fn poses<'py>(&self, py: Python<'py>, in_world: bool) -> PyResult<(Buffer<'py>, Buffer<'py>)> {
        let poses = if in_world { library::Character::world_poses } else { library::Character::local_poses };
        let poses = guard::run(py, || poses(&self.character, &self.motion))?;
        Ok((buffer(py, &poses.translations)?, buffer(py, &poses.rotations)?))
    }

    /// The number of vertices, and their positions at each of the `times`.
    fn vertices<'py>(&self, py: Python<'py>, times: &[u8], method: &str) -> PyResult<(usize, Buffer<'py>)> {
        let times: Vec<f32> = rows(times);
        let (mut skinner, vertices) = guard::run_in_pool(py, || {
            let mut skinner = self.skinner(skin_method(method)?)?;
            times.iter().try_for_each(|&time| skinner.check_time(time))?;
            let vertices = skinner.pose(0.0)?.positions().len();
            Ok((skinner, vertices))
        })?;
        let frame_bytes = vertices * size_of::<[f32; 3]>();
        let positions = filled(py, times.len().saturating_mul(frame_bytes), |bytes| {
            guard::run_in_pool(py, || {
                for (frame, &time) in bytes.chunks_exact_mut(frame_bytes).zip(&times) {
                    copy(skinner.pose(time)?.positions(), frame);
                }
                Ok(())
            })
        })?;
        Ok((vertices, positions))
    }

    fn triangles<'py>(&self, py: Python<'py>) -> PyResult<Buffer<'py>> {
        buffer(py, &guard::run_in_pool(py, || Ok(self.skinner(SkinMethod::Rigid)?.pose(0.0)?.triangles().to_vec()))?)
    }

    fn report(&self, py: Python) -> PyResult<String> {
        guard::run(py, || Ok(json(&self.character.measure(&self.motion)?)))
    }

    fn contacts(&self) -> String {
        json(&self.motion.contacts())
    }

    fn choices(&self) -> Vec<String> {
        self.motion.choices().to_vec()
    }

    fn warnings(&self) -> String {
        json(self.motion.warnings())
    }
}

impl Motion {
    fn skinner(&self, method: SkinMethod) -> library::Result<Skinner> {
        let mut options = SkinOptions::default();
        options.method = method;
        options.normals = false;
        self.character.skinner(&self.motion, &options)
    }
}

fn skin_method(name: &str) -> library::Result<SkinMethod> {
    match name {
        "linear" => Ok(SkinMethod::Linear),
        "dual-quaternion" => Ok(SkinMethod::DualQuaternion),
        "rigid" => Ok(SkinMethod::Rigid),
        _ => Err(Error::invalid(format!("{name:?} is no method of skinning"))
            .with_help("give linear, dual-quaternion or rigid")),
    }
}
