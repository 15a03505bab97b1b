//! The loop of Adam, around dfdx's update.

use dfdx::prelude::{AdamConfig, Cpu, Storage, TensorFromVec};
use roa_math::Observer;

use crate::{Evaluation, History, Termination};

/// Adam on any parameters. It keeps its moments between calls, so the objective may change as it goes.
pub struct Adam {
    config: AdamConfig,
    moments: [<Cpu as Storage<f32>>::Vec; 2],
    steps: i32,
}

impl Adam {
    /// Adam at rest, for `size` parameters. Each step keeps `betas` of the gradient's mean and of its square.
    pub fn new(size: usize, betas: [f64; 2]) -> Self {
        let config = AdamConfig { betas, ..AdamConfig::default() };
        Self { config, moments: [zeros(size), zeros(size)], steps: 0 }
    }

    /// Takes a step down the gradient of `objective` for each of `rates`.
    ///
    /// # Panics
    /// If the parameters or a gradient have another size than this was made for.
    pub fn minimise(
        &mut self,
        parameters: &mut [f32],
        rates: impl Iterator<Item = f64> + Send,
        observer: &dyn Observer,
        mut objective: impl FnMut(&[f32]) -> Evaluation + Send,
    ) -> History {
        let [mean, variance] = &mut self.moments;
        let (size, mut losses, mut previous) = (mean.len(), Vec::new(), parameters.to_vec());
        let (mut tensor, mut gradient) =
            (Cpu::default().tensor_from_vec(previous.clone(), (size,)), zeros(0));
        // Inside the pool, a step hands its work to threads that are still awake.
        let stop = rayon::scope(|_| {
            for rate in rates {
                let evaluation = objective(parameters);
                assert_eq!(evaluation.gradient.len(), size, "each parameter needs a slope");
                if !evaluation.is_finite() {
                    parameters.copy_from_slice(&previous);
                    return Termination::NotFinite;
                }
                losses.push(evaluation.loss);
                if observer.cancelled() {
                    return Termination::Cancelled;
                }
                (*gradient, self.steps) = (evaluation.gradient, self.steps.saturating_add(1));
                AdamConfig { lr: rate, ..self.config }
                    .try_update(self.steps, &mut tensor, mean, variance, &gradient)
                    .expect("the update allocates nothing");
                previous.copy_from_slice(parameters);
                tensor.copy_into(parameters);
            }
            Termination::Finished
        });
        History { losses, stop }
    }
}

fn zeros(size: usize) -> <Cpu as Storage<f32>>::Vec {
    Storage::<f32>::try_alloc_len(&Cpu::default(), size).expect("memory for the moments")
}
