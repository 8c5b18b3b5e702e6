//! Philox 4×32-10 (Salmon and others, 2011), and the floats that TensorFlow makes of its bits.

/// Four random words, which follow from the key and the counter alone.
pub fn philox(key: u64, counter: u128) -> [u32; 4] {
    let mut words = [0, 32, 64, 96].map(|places| (counter >> places) as u32);
    let mut key = [key as u32, (key >> 32) as u32];
    for _ in 0..10 {
        let (first, second) = (0xd251_1f53 * u64::from(words[0]), 0xcd9e_8d57 * u64::from(words[2]));
        let high = |product: u64| (product >> 32) as u32;
        words =
            [high(second) ^ words[1] ^ key[0], second as u32, high(first) ^ words[3] ^ key[1], first as u32];
        key = [key[0].wrapping_add(0x9e37_79b9), key[1].wrapping_add(0xbb67_ae85)];
    }
    words
}

/// A float from 0 to below 1.
pub fn uniform(word: u32) -> f32 {
    (word & 0x7f_ffff) as f32 / (1 << 23) as f32
}

/// A float64 from 0 to below 1.
pub fn uniform_wide([high, low]: [u32; 2]) -> f64 {
    (u64::from(high & 0xf_ffff) << 32 | u64::from(low)) as f64 / (1u64 << 52) as f64
}

/// Two floats of the standard normal distribution, by Box and Muller's method.
pub fn normal_pair([size, turn]: [u32; 2]) -> [f32; 2] {
    let radius = (-2.0 * libm::logf(uniform(size).max(1e-7))).sqrt();
    let angle = (std::f64::consts::TAU * f64::from(uniform(turn))) as f32;
    [libm::sinf(angle) * radius, libm::cosf(angle) * radius]
}
