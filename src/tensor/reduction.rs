//! Folds a tensor along some of its axes, one contiguous run at a time.

/// Which elements of a tensor fold into which result.
pub struct Reduction {
    /// For each axis outside the runs, innermost first: its size, and its step among the results.
    outer: Vec<(usize, usize)>,
    run: usize,
    /// Whether a run folds into one result, rather than element by element into as many.
    is_run_reduced: bool,
    results: usize,
    /// How many elements fold into each result.
    pub terms: usize,
}

impl Reduction {
    pub fn of(shape: &[usize], axes: &[usize]) -> Reduction {
        // Neighbouring axes that are both reduced, or both kept, act as one.
        let mut merged = Vec::<(usize, bool)>::new();
        for (axis, &size) in shape.iter().enumerate().rev().filter(|(_, size)| **size != 1) {
            match merged.last_mut() {
                Some((inner, is_reduced)) if *is_reduced == axes.contains(&axis) => *inner *= size,
                _ => merged.push((size, axes.contains(&axis))),
            }
        }
        let (mut results, mut terms, mut outer) = (1, 1, Vec::new());
        for &(size, is_reduced) in &merged {
            outer.push((size, if is_reduced { 0 } else { results }));
            *(if is_reduced { &mut terms } else { &mut results }) *= size;
        }
        let (run, is_run_reduced) = merged.first().copied().unwrap_or((1, true));
        Reduction {
            outer: outer.split_off(outer.len().min(1)),
            run: run.max(1),
            is_run_reduced,
            results,
            terms,
        }
    }

    /// Each result takes its elements in the order in which they are stored.
    pub fn fold<T: Copy, A: Copy>(&self, values: &[T], start: A, add: impl Fn(A, T) -> A + Copy) -> Vec<A> {
        self.fold_runs(values, start, add, |result, run| run.iter().copied().fold(result, add))
    }

    /// Like `fold`, but a run that folds into one result goes to `add_run`.
    pub fn fold_runs<T: Copy, A: Copy>(
        &self,
        values: &[T],
        start: A,
        add: impl Fn(A, T) -> A,
        add_run: impl Fn(A, &[T]) -> A,
    ) -> Vec<A> {
        let (mut results, mut place, mut at) = (vec![start; self.results], vec![0; self.outer.len()], 0);
        for run in values.chunks_exact(self.run) {
            if self.is_run_reduced {
                results[at] = add_run(results[at], run);
            } else {
                results[at..].iter_mut().zip(run).for_each(|(result, &x)| *result = add(*result, x));
            }
            at = self.advance(&mut place, at);
        }
        results
    }

    /// Moves `place` on to the next run, and gives the index of its first result.
    fn advance(&self, place: &mut [usize], mut at: usize) -> usize {
        for (index, &(size, step)) in place.iter_mut().zip(&self.outer) {
            *index += 1;
            if *index < size {
                return at + step;
            }
            (*index, at) = (0, at - step * (size - 1));
        }
        at
    }
}

/// Folds every eighth value apart, which a processor does at once. The order is the same on every target.
#[inline]
fn fold_lanes<A: Copy>(values: &[f32], start: A, add: impl Fn(A, f32) -> A, join: impl Fn(A, A) -> A) -> A {
    let ((groups, rest), mut lanes) = (values.as_chunks::<8>(), [start; 8]);
    for group in groups {
        lanes = std::array::from_fn(|lane| add(lanes[lane], group[lane]));
    }
    rest.iter().copied().fold(lanes.into_iter().fold(start, join), add)
}

/// In float64, so that a long sum stays accurate.
pub fn sum(values: &[f32]) -> f64 {
    fold_lanes(values, 0.0, |sum, x| sum + f64::from(x), |a, b| a + b)
}

/// The sum of the squared distances from `centre`.
pub fn sum_of_squares(values: &[f32], centre: f64) -> f64 {
    fold_lanes(values, 0.0, |sum, x| sum + (f64::from(x) - centre) * (f64::from(x) - centre), |a, b| a + b)
}

/// `so_far`, unless `x` is greater. A NaN never is.
#[inline]
pub fn greater<T: PartialOrd>(so_far: T, x: T) -> T {
    if x > so_far { x } else { so_far }
}

/// The greatest of `start` and those values that are not NaN.
pub fn peak(start: f32, values: &[f32]) -> f32 {
    fold_lanes(values, start, greater, greater)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_result_gets_its_elements_in_order() {
        let digits = |shape: &[usize], axes: &[usize]| {
            Reduction::of(shape, axes).fold(&[1, 2, 3, 4, 5, 6, 7, 8], 0, |number, digit| 10 * number + digit)
        };
        assert_eq!(digits(&[2, 2, 2], &[0, 2]), [1256, 3478]);
        assert_eq!(digits(&[2, 2, 1, 2], &[1]), [13, 24, 57, 68]);
        assert_eq!(digits(&[2, 1, 4], &[0, 2]), [12345678]);
    }

    #[test]
    fn a_long_sum_loses_no_small_terms() {
        assert_eq!(sum(&[[1e9].as_slice(), &[1.0; 99]].concat()), 1e9 + 99.0);
    }
}
