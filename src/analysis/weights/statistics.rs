//! Statistics in two walks, one for the range and one for the histogram. Each goes piece by piece, so that a caller
//! can stop between two.

use serde::Serialize;

use super::{Kind, Result, Selection, Weights, require};

const PIECE: u64 = 1 << 17;
const MAX_BINS: f64 = 64.0;
/// The largest sparse tensor that is scanned if its absent elements have to be visited one by one.
const MAX_VISITED: u64 = 1 << 28;
/// Multiplied by this, no sum of float64 values overflows.
const SHRINK: f64 = 1.0 / (1u64 << 60) as f64;

/// Everything after the counts is of the finite values, and absent if there are none.
#[derive(Clone, Debug, Default, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Statistics {
    /// `values`, `magnitudes` of complex numbers, or `lengths` of strings in bytes.
    pub of: &'static str,
    pub count: u64,
    pub zeros: u64,
    pub nans: u64,
    pub infinities: u64,
    /// As text, since a 64-bit integer may not fit a float.
    pub min: Option<String>,
    pub max: Option<String>,
    pub mean: Option<f64>,
    pub standard_deviation: Option<f64>,
    pub histogram: Option<Histogram>,
}

/// Bin `i` counts from `start + i × width` up to the next one. The last includes the maximum.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(target_arch = "wasm32", derive(tsify::Tsify))]
pub struct Histogram {
    pub start: f64,
    pub width: f64,
    pub counts: Vec<u64>,
}

pub struct Scan {
    weights: Weights,
    selection: Selection,
    /// Whether it walks a sparse tensor's stored elements, and counts the others at once.
    skips_absent: bool,
    /// The length of a walk, and how much of the current one is done.
    length: u64,
    walked: u64,
    /// The selected elements that the current walk has met.
    met: u64,
    is_second_walk: bool,
    found: Statistics,
    /// The extremes, with their codes, which tell apart integers that round to one float.
    least: (f64, u64),
    greatest: (f64, u64),
    sum: f64,
    shrunk_sum: f64,
    /// The sum of the squared distances from the mean, in units of a bin's width.
    squares: f64,
}

impl Scan {
    pub fn new(weights: Weights, selection: Selection) -> Result<Scan> {
        let (count, stored) = (selection.count(), weights.stored_count());
        let has_one_zero = weights.scales.as_ref().is_none_or(|scales| scales.has_one_zero());
        let skips_absent = stored < count && has_one_zero;
        let length = if skips_absent { stored } else { count };
        require(length <= stored.max(MAX_VISITED), "is too large to dequantize with several zero points")?;
        let of = match weights.kind {
            Kind::Real => "values",
            Kind::Complex => "magnitudes",
            Kind::String => "lengths",
        };
        Ok(Scan {
            weights,
            selection,
            skips_absent,
            length,
            walked: 0,
            met: 0,
            is_second_walk: false,
            found: Statistics { of, count, ..Statistics::default() },
            least: (f64::INFINITY, 0),
            greatest: (f64::NEG_INFINITY, 0),
            sum: 0.0,
            shrunk_sum: 0.0,
            squares: 0.0,
        })
    }

    /// How far the scan has come, from 0 to 1.
    pub fn progress(&self) -> f64 {
        (f64::from(self.is_second_walk) + self.walked as f64 / self.length.max(1) as f64) / 2.0
    }

    /// Reads one more piece. Once that gives the result, the scan is over.
    pub fn advance(&mut self) -> Result<Option<Statistics>> {
        let count = PIECE.min(self.length - self.walked);
        let codes = self.next_codes(count)?;
        self.walked += count;
        self.add(&codes, 1);
        if self.walked < self.length {
            return Ok(None);
        }
        if let absent @ 1.. = self.found.count - self.met {
            let zero = vec![0; if self.weights.kind == Kind::Real { 1 } else { 2 }];
            self.add(&self.weights.dequantize(&[0], zero)?, absent);
        }
        let finite = (self.found.count - self.found.nans - self.found.infinities) as f64;
        if !self.is_second_walk && finite > 0.0 {
            self.settle_range(finite);
            (self.is_second_walk, self.walked, self.met) = (true, 0, 0);
            return Ok(None);
        }
        let deviation = |histogram: &Histogram| (self.squares / finite).sqrt() * histogram.width;
        self.found.standard_deviation = self.found.histogram.as_ref().map(deviation);
        Ok(Some(self.found.clone()))
    }

    fn next_codes(&self, count: u64) -> Result<Vec<u64>> {
        let Some(index) = self.weights.sparse.as_ref().filter(|_| self.skips_absent) else {
            return self.weights.codes(&self.selection.places(self.walked, count));
        };
        let (mut places, mut positions) = (Vec::new(), Vec::new());
        for position in self.walked..self.walked + count {
            let place = index.place_of(position);
            if self.selection.contains(place) {
                places.push(place);
                positions.push(position);
            }
        }
        self.weights.codes_at(&places, &positions)
    }

    /// Counts each of the elements `times` times.
    fn add(&mut self, codes: &[u64], times: u64) {
        let (numbers, weight) = (self.weights.numbers(codes), times as f64);
        self.met += numbers.len() as u64 * times;
        if let (Some(Histogram { start, width, counts }), Some(mean)) =
            (&mut self.found.histogram, self.found.mean)
        {
            // Values are halved first, since the difference of two float64 values may overflow.
            let (last, half_width) = (counts.len() - 1, (*width / 2.0).max(f64::MIN_POSITIVE));
            for number in numbers.into_iter().filter(|number| number.is_finite()) {
                counts[(((number / 2.0 - *start / 2.0) / half_width) as usize).min(last)] += times;
                let distance = (number / 2.0 - mean / 2.0) / half_width;
                self.squares += distance * distance * weight;
            }
            return;
        }
        for (number, &code) in numbers.into_iter().zip(codes) {
            if !number.is_finite() {
                *(if number.is_nan() { &mut self.found.nans } else { &mut self.found.infinities }) += times;
                continue;
            }
            self.found.zeros += if number == 0.0 { times } else { 0 };
            self.sum += number * weight;
            self.shrunk_sum += number * SHRINK * weight;
            if (number, code) < self.least {
                self.least = (number, code);
            }
            if (number, code) > self.greatest {
                self.greatest = (number, code);
            }
        }
    }

    fn settle_range(&mut self, finite: f64) {
        let (kind, coding) = (self.weights.kind, self.weights.coding());
        let text = |(number, code): (f64, u64)| match kind {
            Kind::Real => coding.text(code),
            Kind::Complex => format!("{number:?}"),
            Kind::String => (number as u64).to_string(),
        };
        let (start, end) = (self.least.0, self.greatest.0);
        let (width, bins) = if coding.is_integral() {
            // Bins of equally many integers, or else every few bins would stand out.
            let width = ((end - start + 1.0) / MAX_BINS).ceil();
            (width, ((end - start + 1.0) / width).ceil())
        } else {
            (end / MAX_BINS - start / MAX_BINS, if start == end { 1.0 } else { MAX_BINS })
        };
        let mean = if self.sum.is_finite() { self.sum / finite } else { self.shrunk_sum / finite / SHRINK };
        self.found.min = Some(text(self.least));
        self.found.max = Some(text(self.greatest));
        self.found.mean = Some(mean.max(start).min(end));
        self.found.histogram = Some(Histogram { start, width, counts: vec![0; bins as usize] });
    }
}
