//! The tables between whose entries LiteRT's int16 kernels interpolate.

/// A function of all int16 values, sampled at every 128th.
pub struct Table16(Vec<i16>);

/// LiteRT fills some tables in float32 and others in float64, and they differ in the last place.
macro_rules! sampler {
    ($name:ident, $float:ty) => {
        /// `input` and `output` are each a scale and a zero point.
        pub fn $name(
            input: ($float, i32),
            output: ($float, i32),
            function: &dyn Fn($float) -> $float,
        ) -> Table16 {
            let ends =
                |(scale, zero): ($float, i32)| [-32768.0, 32767.0].map(|end| scale * (end - zero as $float));
            let ([first, last], [low, high]) = (ends(input), ends(output));
            let (step, gain) = ((last - first) / 512.0, 65536.0 / (high - low));
            let sample = |x| function(x) * gain;
            let entry = |index: u16| {
                let [start, end] = [index, index + 1].map(|index| first + <$float>::from(index) * step);
                let value = sample(start).round();
                // The entry takes on half of the error that interpolation would make midway to the next.
                let error = ((sample(end) + value) / 2.0).round() - sample(start + step / 2.0).round();
                value - (error / 2.0).round()
            };
            Table16((0..512).map(entry).chain([sample(last).round()]).map(|entry| entry as i16).collect())
        }
    };
}

impl Table16 {
    sampler!(of_f32, f32);
    sampler!(of_f64, f64);

    #[inline]
    pub fn at(&self, x: i16) -> i16 {
        let index = (256 + (x >> 7)) as usize;
        let (start, end) = (self.0[index], self.0[index + 1]);
        start.wrapping_add(((i32::from(end.wrapping_sub(start)) * i32::from(x & 127) + 64) >> 7) as i16)
    }
}

/// About 2^16 × logistic(index / 24). These are LiteRT's figures, which no formula gives exactly.
static LOGISTIC: [u16; 256] = [
    32768, 33451, 34133, 34813, 35493, 36169, 36843, 37513, 38180, 38841, 39498, 40149, 40794, 41432, 42064,
    42688, 43304, 43912, 44511, 45102, 45683, 46255, 46817, 47369, 47911, 48443, 48964, 49475, 49975, 50464,
    50942, 51409, 51865, 52311, 52745, 53169, 53581, 53983, 54374, 54755, 55125, 55485, 55834, 56174, 56503,
    56823, 57133, 57433, 57724, 58007, 58280, 58544, 58800, 59048, 59288, 59519, 59743, 59959, 60168, 60370,
    60565, 60753, 60935, 61110, 61279, 61441, 61599, 61750, 61896, 62036, 62172, 62302, 62428, 62549, 62666,
    62778, 62886, 62990, 63090, 63186, 63279, 63368, 63454, 63536, 63615, 63691, 63765, 63835, 63903, 63968,
    64030, 64090, 64148, 64204, 64257, 64308, 64357, 64405, 64450, 64494, 64536, 64576, 64614, 64652, 64687,
    64721, 64754, 64786, 64816, 64845, 64873, 64900, 64926, 64950, 64974, 64997, 65019, 65039, 65060, 65079,
    65097, 65115, 65132, 65149, 65164, 65179, 65194, 65208, 65221, 65234, 65246, 65258, 65269, 65280, 65291,
    65301, 65310, 65319, 65328, 65337, 65345, 65352, 65360, 65367, 65374, 65381, 65387, 65393, 65399, 65404,
    65410, 65415, 65420, 65425, 65429, 65433, 65438, 65442, 65445, 65449, 65453, 65456, 65459, 65462, 65465,
    65468, 65471, 65474, 65476, 65479, 65481, 65483, 65485, 65488, 65489, 65491, 65493, 65495, 65497, 65498,
    65500, 65501, 65503, 65504, 65505, 65507, 65508, 65509, 65510, 65511, 65512, 65513, 65514, 65515, 65516,
    65517, 65517, 65518, 65519, 65520, 65520, 65521, 65522, 65522, 65523, 65523, 65524, 65524, 65525, 65525,
    65526, 65526, 65526, 65527, 65527, 65528, 65528, 65528, 65529, 65529, 65529, 65529, 65530, 65530, 65530,
    65530, 65531, 65531, 65531, 65531, 65531, 65532, 65532, 65532, 65532, 65532, 65532, 65533, 65533, 65533,
    65533, 65533, 65533, 65533, 65533, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534, 65534,
    65535,
];

/// The table at a position that has `places` bits after its point, with as many more bits. `None` beyond its end.
#[inline]
fn interpolated_logistic(position: u32, places: u32) -> Option<i32> {
    let index = (position >> places) as usize;
    let (end, start) = (i32::from(*LOGISTIC.get(index + 1)?), i32::from(LOGISTIC[index]));
    Some((start << places) + (position & ((1 << places) - 1)) as i32 * (end - start))
}

/// The logistic function of `x / (3 × 4096)`, in units of 2^−15.
#[inline]
pub fn logistic16(x: i32) -> i16 {
    let upper = interpolated_logistic(x.unsigned_abs(), 9).unwrap_or(0x7fff << 10);
    ((if x < 0 { (1 << 25) - 1 - upper } else { upper } + (1 << 9)) >> 10) as i16
}

/// The tanh of `x / (3 × 4096)`, in units of 2^−15.
#[inline]
pub fn tanh16(x: i32) -> i16 {
    let size = interpolated_logistic(x.unsigned_abs(), 8).unwrap_or(0xffff << 8) - (1 << 23);
    ((if x < 0 { !size } else { size } + (1 << 7)) >> 8) as i16
}
