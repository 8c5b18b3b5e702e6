//! Slices as NumPy spells them: `0, :, 2:10:2` or `[..., -1]`.

use super::selection::{Selection, Span};

impl Selection {
    /// Narrows a whole tensor. The error is a clause about the slice.
    pub fn sliced(mut self, text: &str) -> Result<Selection, String> {
        let text = text.trim();
        let text = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text).trim();
        let parts: Vec<_> = text.split_terminator(',').map(str::trim).collect();
        let (front, back) = match parts.iter().position(|&part| matches!(part, "..." | "…")) {
            Some(at) => (&parts[..at], &parts[at + 1..]),
            None => (&parts[..], &[][..]),
        };
        let (given, rank) = (front.len() + back.len(), self.spans.len());
        if given > rank {
            return Err(format!("it has {given} axes, and the tensor has {rank}"));
        }
        for (axis, part) in (0..).zip(front).chain((rank - back.len()..).zip(back)) {
            let size = self.spans[axis].size;
            self.spans[axis] = span(part, size).map_err(|cause| format!("on axis {axis}, {cause}"))?;
        }
        Ok(self)
    }
}

fn span(text: &str, size: u64) -> Result<Span, String> {
    let expected = || format!("expected an index or START:STOP:STEP, not `{text}`");
    let number = |text: &str| match text.trim() {
        "" => Ok(None),
        digits => digits.parse::<i64>().map(Some).map_err(|_| expected()),
    };
    let from_front = |index: i64| if index < 0 { index + size as i64 } else { index };
    let (start, stop, step) = match text.split(':').map(number).collect::<Result<Vec<_>, _>>()?[..] {
        [Some(index)] => {
            let start = u64::try_from(from_front(index)).ok().filter(|&start| start < size);
            let start = start.ok_or_else(|| format!("{index} is out of range for size {size}"))?;
            return Ok(Span { size, start, step: 1, count: 1, is_kept: false });
        }
        [start, stop] => (start, stop, None),
        [start, stop, step] => (start, stop, step),
        _ => return Err(expected()),
    };
    let step = u64::try_from(step.unwrap_or(1)).ok().filter(|&step| step > 0);
    let step = step.ok_or("the step must be at least 1")?;
    let clamped = |index| from_front(index).clamp(0, size as i64) as u64;
    let (start, stop) = (start.map_or(0, clamped), stop.map_or(size, clamped));
    Ok(Span { size, start, step, count: stop.saturating_sub(start).div_ceil(step), is_kept: true })
}
