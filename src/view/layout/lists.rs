use std::ops::Index;

/// A list of numbers for each key, in two allocations.
pub struct Lists {
    starts: Vec<usize>,
    values: Vec<usize>,
}

impl Lists {
    /// Builds the lists from `(key, value)` pairs. Each list keeps the order of its pairs.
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

    /// Lists, for each key below `count`, the positions in `keys` that hold it.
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
