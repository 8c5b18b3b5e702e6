use std::ops::Index;

/// A list of numbers for each key, in two allocations.
pub struct Lists {
    starts: Vec<usize>,
    values: Vec<usize>,
}

impl Lists {
    /// From `(key, value)` pairs. Each list keeps their order.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, usize)> + Clone) -> Lists {
        let mut starts = vec![0; keys + 1];
        pairs.clone().for_each(|(key, _)| starts[key + 1] += 1);
        (0..keys).for_each(|key| starts[key + 1] += starts[key]);
        let mut next = starts.clone();
        let mut values = vec![0; starts[keys]];
        for (key, value) in pairs {
            values[next[key]] = value;
            next[key] += 1;
        }
        Lists { starts, values }
    }

    /// The positions in `keys` that hold each key.
    pub fn grouping(count: usize, keys: impl Iterator<Item = usize> + Clone) -> Lists {
        Lists::new(count, keys.zip(0..))
    }

    pub fn concat(self) -> Vec<usize> {
        self.values
    }
}

impl Index<usize> for Lists {
    type Output = [usize];

    fn index(&self, key: usize) -> &[usize] {
        &self.values[self.starts[key]..self.starts[key + 1]]
    }
}

/// Stable. Every sort in the layout is this one, since each copy of a sort adds kilobytes to the page.
pub fn sort_by_keys(ids: &mut [usize], keys: &[i64]) {
    ids.sort_by_key(|&id| keys[id]);
}
