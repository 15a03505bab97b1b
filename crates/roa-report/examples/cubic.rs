//! NeuralLyapunov.jl's demo on x' = -x + x^3, with a level that is proved. Prints V and V' as SVG.

use roa_core::{CertifyError, CertifySettings, Equations, Model, Space, State, certify};
use roa_lyap::specification::*;
use roa_report::plot::{BLACK, BLUE, GREEN, ORANGE, Plot, Scale, Style, panels};

/// Trains the demo's specification, and proves a level of its V.
pub fn demo(seed: u64) -> Result<Model, CertifyError> {
    let adam = Optimiser::Adam { steps: 300, rate: 1e-3, anneal: false };
    let specification = Specification {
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
    };
    let space = Space::new(vec![State::new("x", [-2.0, 2.0])]).expect("a valid range");
    let settings =
        CertifySettings { seed, specification: Some(specification), ..Default::default() };
    Ok(certify(&space, &Equations::new(&["-x + x^3"]), &settings, &())?.model)
}

/// V and V' over the range, with the proved region and the true one.
pub fn figure(model: &Model) -> String {
    let states: Vec<f64> = (-200..=200).map(|step| f64::from(step) / 100.0).collect();
    let slopes = model.value_function().jacobian().values(&states);
    let rates = slopes.iter().zip(model.rates(&states)).map(|(slope, rate)| slope * rate).collect();
    let panel = |(name, values, mark): (&str, Vec<f64>, f64)| {
        let shown = values.iter().copied().skip(70).take(261);
        let mut plot = Plot::new(Scale::new("x", [-2.0, 2.0]), Scale::fit(name, shown));
        plot.span([-1.0, 1.0], Style::new(ORANGE).label("true region"))
            .span(model.extent().bounds[0], Style::new(GREEN).label("proved region"))
            .horizontal(mark, Style::new(BLACK).dashed().label("V = level, and dV/dt = 0"))
            .line(states.iter().zip(values).map(|(&x, y)| [x, y]), Style::new(BLUE));
        plot
    };
    panels(&[("V", model.values(&states), model.level()), ("dV/dt", rates, 0.0)].map(panel), 2)
}

fn main() -> Result<(), CertifyError> {
    let model = demo(0)?;
    eprintln!(
        "{}: V <= {:.4} on {:.4?}",
        model.evidence(),
        model.level(),
        model.extent().bounds[0]
    );
    println!("{}", figure(&model));
    Ok(())
}
