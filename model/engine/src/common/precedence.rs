//! The first of two queues goes before the second, but only so often while the second waits.

const LIMIT: u8 = 32;

#[derive(Debug, Default)]
pub(crate) struct Precedence {
    passed: u8,
}

impl Precedence {
    /// The first may not go.
    pub fn yields(&self) -> bool {
        self.passed == LIMIT
    }

    pub fn first_goes(&mut self, second_waits: bool) {
        self.passed += u8::from(second_waits);
    }

    pub fn second_goes(&mut self) {
        self.passed = 0;
    }
}
