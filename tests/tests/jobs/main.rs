//! Whole jobs, judged by simulating the true equations.

mod certify;
mod claims;
mod coverage;
mod equilibria;
mod experiments;
mod flaws;
mod functions;
mod judging;
mod logs;
mod paper;
mod sampled;
mod validation;

use roa_core::{CertifySettings, Equations, Model, Observer, Outcome, Space, State, certify};
use roa_expr::Function;
use roa_sim::{Ellipsoid, Field, Rollouts};

/// A system whose states are called x, y and z, and then x3, x4 and so on.
struct System {
    space: Space,
    equations: Equations,
}

impl System {
    fn new(rates: &[&str], ranges: &[[f64; 2]]) -> Self {
        let names =
            ["x", "y", "z"].map(str::to_owned).into_iter().chain((3..).map(|i| format!("x{i}")));
        let states = names.zip(ranges).map(|(name, &range)| State::new(&name, range));
        Self { space: Space::new(states.collect()).unwrap(), equations: Equations::new(rates) }
    }

    fn van_der_pol() -> Self {
        Self::new(&["-y", "x + (x^2 - 1)*y"], &[[-2.5, 2.5], [-3.5, 3.5]])
    }

    fn cubic() -> Self {
        Self::new(&["-x + x^3"], &[[-2.0, 2.0]])
    }

    fn with(self, state: usize, change: impl FnOnce(&mut State)) -> Self {
        let mut states = self.space.states().to_vec();
        change(&mut states[state]);
        Self { space: Space::new(states).unwrap(), ..self }
    }

    fn certify(&self, settings: &CertifySettings) -> Outcome {
        certify(&self.space, &self.equations, settings, &()).unwrap()
    }

    fn field(&self) -> Function {
        self.equations.function(&self.space).unwrap()
    }

    /// The share of the true region that `model` covers. It fails if any state is wrongly called safe.
    fn coverage(&self, model: &Model, horizon: f64) -> f64 {
        let (domain, field) = (model.domain(), self.field());
        let probes = domain.quasi_random(20_000, 1);
        let target = Ellipsoid::ball(model.equilibrium(), &domain.scales(), 0.03);
        let returned = Rollouts::new(domain, &target, horizon).returned(&field, &probes);
        let claimed = model.contains(&probes);
        let wrong = (0..claimed.len()).find(|&probe| claimed[probe] && !returned[probe]);
        assert_eq!(
            wrong.map(|probe| &probes[probe * field.dimension()..][..field.dimension()]),
            None,
            "a state is wrongly called safe"
        );
        let count = |flags: &[bool]| flags.iter().filter(|&&flag| flag).count() as f64;
        count(&claimed) / count(&returned)
    }
}

struct Cancelled;

impl Observer for Cancelled {
    fn cancelled(&self) -> bool {
        true
    }
}

fn on_one_thread<T: Send>(job: impl FnOnce() -> T + Send) -> T {
    rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap().install(job)
}

/// The words for why a result is not stronger.
fn reason(model: &Model, findings: &roa_core::Findings) -> String {
    roa_report::reason(&Outcome { model: model.clone(), findings: findings.clone() }).unwrap()
}

fn json(model: &Model) -> String {
    serde_json::to_string(model).unwrap()
}

/// The settings that check the quadratic of the Lyapunov equation alone.
fn quadratic_only() -> CertifySettings {
    CertifySettings { candidates: Vec::new(), ..CertifySettings::default() }
}
