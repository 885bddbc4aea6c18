/// SplitMix64. It is written out so that a seed means the same world whatever a library's next release does.
pub struct Dice(pub u64);

impl Dice {
    pub fn roll(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mixed = (self.0 ^ (self.0 >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        let mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        (mixed ^ (mixed >> 31)) >> 1
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.roll() % limit as u64) as usize
    }

    pub fn one_in(&mut self, times: usize) -> bool {
        self.below(times) == 0
    }

    pub fn pick<T>(&mut self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let mut items: Vec<T> = items.into_iter().collect();
        (!items.is_empty()).then(|| items.swap_remove(self.below(items.len())))
    }

    /// A few paths from a small tree, so that they often clash.
    pub fn files(&mut self, patterns: bool) -> Vec<String> {
        let file = |dice: &mut Self| match dice.below(14) {
            0 if patterns => "src/".to_owned(),
            1 if patterns => "**/1.rs".to_owned(),
            2 => "Cargo.toml".to_owned(),
            3 => "Cargo.lock".to_owned(),
            n => format!("{}/{}.rs", ["src", "SRC", "web", "docs"][n % 4], dice.below(5)),
        };
        (0..self.below(3)).map(|_| file(self)).collect()
    }
}
