//! The kinds of flaw, which are the rows of the table.

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Flawless,
    FewRuns,
    Decay,
    Axes,
    Tilted,
    Lag,
    Slew,
    Delay,
    FilteredChannel,
    FilteredSensor,
    Drift,
    TwoRigs,
    Trip,
    PaddedTrip,
    Clipped,
    Push,
    Driven,
    ZeroDrift,
    Wobble,
    SecondMode,
    Quantised,
    Correlated,
    ProcessNoise,
}

impl Kind {
    pub fn label(self) -> &'static str {
        match self {
            Self::Flawless => "None",
            Self::FewRuns => "Few runs",
            Self::Decay => "Free decays, one sensor",
            Self::Axes => "One state at a time",
            Self::Tilted => "Starts on tilted lines",
            Self::Lag => "Actuator lag",
            Self::Slew => "Slew limit",
            Self::Delay => "Delay",
            Self::FilteredChannel => "Filtered channel",
            Self::FilteredSensor => "One filtered sensor",
            Self::Drift => "Drifting parameter",
            Self::TwoRigs => "Two rigs",
            Self::Trip => "Protection trip",
            Self::PaddedTrip => "Trip, padded with zeros",
            Self::Clipped => "Clipped sensor",
            Self::Push => "Push",
            Self::Driven => "Driven, then free",
            Self::ZeroDrift => "Drifting zero",
            Self::Wobble => "Wobble",
            Self::SecondMode => "Second mode",
            Self::Quantised => "Quantisation",
            Self::Correlated => "Correlated noise",
            Self::ProcessNoise => "Process noise",
        }
    }

    /// The group that it is in and the coverage that is asked of it, so that safety is not bought with refusals.
    pub fn target(self) -> Option<(&'static str, f64)> {
        match self {
            Self::Flawless => Some(("flawless", 0.7)),
            Self::Lag
            | Self::Slew
            | Self::Delay
            | Self::FilteredChannel
            | Self::FilteredSensor
            | Self::Drift => Some(("lags and drift", 0.3)),
            _ => None,
        }
    }
}
