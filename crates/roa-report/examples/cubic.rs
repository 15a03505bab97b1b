//! NeuralLyapunov.jl's demo on x' = -x + x^3, with a level that is proved. Prints V and V' as SVG.

use roa_core::{CertifyError, CertifySettings, Equations, Model, Space, State, certify};
use roa_lyap::specification::*;

/// Trains the demo's specification, and proves a level of its V.
pub fn demo(seed: u64) -> Result<Model, CertifyError> {
    let adam = Optimiser::Adam { steps: 300, rate: 1e-3, anneal: false };
    let specification = Some(Specification {
        structure: Structure::PositiveSemidefinite,
        hidden: vec![5, 5],
        units: Units::Given,
        decrease: Decrease::Asymptotic,
        strength: 1e-6,
        awareness: Awareness::Step,
        outside: Outside::None,
        sampling: Sampling::Grid,
        points: 41,
        optimisers: vec![adam, Optimiser::Lbfgs { steps: 300 }],
        ..Specification::default()
    });
    let space = Space::new(vec![State::new("x", [-2.0, 2.0])]).expect("a valid range");
    let settings = CertifySettings { seed, specification, ..Default::default() };
    Ok(certify(&space, &Equations::new(&["-x + x^3"]), &settings, &())?.model)
}

fn main() -> Result<(), CertifyError> {
    let model = demo(0)?;
    eprintln!("{} on {:.4?}", model.evidence(), model.extent().bounds[0]);
    println!("{}", roa_report::region_figure(&model, &[], [0, 1]));
    Ok(())
}
