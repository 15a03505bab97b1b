//! How the region grew from stage to stage.

use super::plane::{Plane, ranked};
use super::region_style;
use crate::plot::{BLACK, GREEN, ORANGE, Outline, PURPLE, Plot, Scale, Style, extremes, panels};
use crate::survey::Survey;
use roa_core::{Findings, Stage};

const SIZE: [f64; 2] = [290.0, 240.0];
const CELLS: usize = 80;

/// The size at each stage and, with a plane to draw them in, the shapes of a few.
pub(crate) fn figure(survey: &Survey, findings: &Findings) -> String {
    let mut plots = vec![sizes(survey, &findings.stages)];
    plots.extend(shapes(survey, findings));
    panels(&plots, 2)
}

fn sizes(survey: &Survey, stages: &[Stage]) -> Plot {
    let by_runs = stages.windows(2).all(|pair| pair[0].experiments < pair[1].experiments);
    let point = |(index, stage): (usize, &Stage)| {
        [if by_runs { stage.experiments } else { index + 1 } as f64, stage.volume]
    };
    let points: Vec<_> = stages.iter().enumerate().map(point).collect();
    let claimed = survey.region.as_ref().map(|region| region.volume);
    let volumes = || points.iter().map(|point| point[1]).chain(claimed);
    let name = format!("{} of the region", survey.measure());
    // Above two states, volumes differ by orders of magnitude.
    let y = match extremes(volumes().filter(|volume| *volume > 0.0)) {
        Some([least, most]) if most > 100.0 * least && survey.model.equilibrium().len() > 2 => {
            // With room, so that no point lies on the frame.
            Scale::log(&name, volumes().flat_map(|volume| [volume / 2.0, volume * 2.0]))
        }
        _ => Scale::fit(&name, volumes().chain([0.0])),
    };
    let x = Scale::fit(if by_runs { "runs" } else { "stage" }, points.iter().map(|point| point[0]));
    let mut plot = Plot::with_size(x.whole(), y, SIZE);
    if let Some(claimed) = claimed {
        plot.horizontal(claimed, region_style().label("Final size"));
    }
    plot.line(points.clone(), Style::new(BLACK).width(1.2)).points(points, Style::new(BLACK));
    plot
}

fn shapes(survey: &Survey, findings: &Findings) -> Option<Plot> {
    let model = survey.model;
    let plane = Plane { model, states: *ranked(model).0.first()? };
    let earlier = findings.stages.iter().filter_map(|stage| Some((stage, stage.region.as_ref()?)));
    let earlier: Vec<_> = earlier
        .filter(|(_, (lyapunov, level))| (lyapunov, *level) != (model.lyapunov(), model.level()))
        .collect();
    let mut chosen = vec![0, earlier.len().checked_sub(1)? / 3, 2 * earlier.len() / 3];
    chosen.dedup();

    let window = plane.window(&[], false);
    let mut plot = plane.axes(window, SIZE);
    plot.region(&plane.outline(window, CELLS, model.level()), region_style().label("Final region"));
    let styles = [Style::new(PURPLE).dotted(), Style::new(ORANGE).dashed(), Style::new(GREEN)];
    for (index, style) in chosen.into_iter().zip(styles) {
        let (stage, (lyapunov, level)) = earlier[index];
        let function = lyapunov.function();
        let outline = Outline::trace(window, CELLS, |points| {
            function.values(&plane.lift(points)).iter().map(|value| value <= level).collect()
        });
        plot.contour(&outline, style.label(&stage.label));
    }
    Some(plot)
}
