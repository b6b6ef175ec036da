//! The value of a packed struct, field by field.

/// The fields of a packed struct in the order of their declaration, which is from the highest bits.
#[derive(Clone, Debug)]
pub struct Fields(Vec<Field>);

#[derive(Clone, Copy, Debug)]
struct Field {
    name: &'static str,
    width: usize,
    /// `None` if the value should not matter.
    value: Option<u64>,
}

/// A struct with no fields yet.
pub fn fields() -> Fields {
    Fields(Vec::with_capacity(16))
}

impl Fields {
    /// Adds a field of at most 64 bits.
    pub fn with(self, name: &'static str, width: usize, value: impl Into<u64>) -> Self {
        self.maybe(name, width, Some(value))
    }

    /// Adds a field that is driven with noise, and not checked, unless it has a value.
    pub fn maybe(mut self, name: &'static str, width: usize, value: Option<impl Into<u64>>) -> Self {
        self.0.push(Field { name, width, value: value.map(Into::into) });
        self
    }

    /// Adds any number of bits that should not matter.
    pub fn any(self, name: &'static str, width: usize) -> Self {
        self.maybe(name, width, None::<u64>)
    }

    /// Adds the fields of an inner struct.
    pub fn and(mut self, inner: Self) -> Self {
        self.0.extend(inner.0);
        self
    }

    /// The same fields, none of which matters unless `they_matter`.
    pub fn only_if(mut self, they_matter: bool) -> Self {
        self.0.iter_mut().for_each(|field| field.value = field.value.filter(|_| they_matter));
        self
    }

    /// The same fields, of which those with this name do not matter.
    pub fn ignoring(mut self, name: &str) -> Self {
        self.0.iter_mut().filter(|field| field.name == name).for_each(|field| field.value = None);
        self
    }

    pub fn width(&self) -> usize {
        self.0.iter().map(|field| field.width).sum()
    }

    /// Writes the fields that matter over the little-endian `bits`.
    pub(super) fn write(&self, bits: &mut [u8]) {
        for (lowest, Field { width, .. }, value) in self.placed() {
            let change = u128::from((slice(bits, lowest, width) ^ value) & mask(width)) << (lowest % 8);
            bits[lowest / 8..].iter_mut().zip(change.to_le_bytes()).for_each(|(byte, flip)| *byte ^= flip);
        }
    }

    /// Describes each field that matters and has another value in the little-endian `bits`.
    pub(super) fn differences(&self, bits: &[u8]) -> Vec<String> {
        let difference = |(lowest, Field { name, width, .. }, expected): (usize, Field, u64)| {
            let found = slice(bits, lowest, width);
            (found != expected).then(|| format!("{name} is {found:#x}, not {expected:#x}"))
        };
        self.placed().filter_map(difference).collect()
    }

    /// Each field that matters, with its lowest bit and its value.
    fn placed(&self) -> impl Iterator<Item = (usize, Field, u64)> {
        let mut lowest = self.width();
        self.0.iter().filter_map(move |&field| {
            lowest -= field.width;
            Some((lowest, field, field.value?))
        })
    }
}

/// The `width` bits from `lowest` on, of the little-endian `bits`.
pub(super) fn slice(bits: &[u8], lowest: usize, width: usize) -> u64 {
    let bytes = bits[lowest / 8..(lowest + width).div_ceil(8)].iter();
    (bytes.rev().fold(0, |high, &byte| high << 8 | u128::from(byte)) >> (lowest % 8)) as u64 & mask(width)
}

fn mask(width: usize) -> u64 {
    u64::MAX >> (64 - width)
}
