//! Values on disk, each with its length and a checksum, so that damage reads as absence.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::digest;

pub fn encode(value: &impl Serialize) -> Vec<u8> {
    let body = postcard::to_vec(value).expect("it is plain data");
    [&(body.len() as u64).to_le_bytes()[..], &checksum(&body), &body].concat()
}

/// The values up to the first that is damaged or cut short.
pub fn decode<T: DeserializeOwned>(mut bytes: &[u8]) -> impl Iterator<Item = T> {
    std::iter::from_fn(move || {
        let (length, rest) = bytes.split_first_chunk()?;
        let (sum, rest) = rest.split_first_chunk()?;
        let (body, rest) = rest.split_at_checked(u64::from_le_bytes(*length).try_into().ok()?)?;
        bytes = rest;
        postcard::from_bytes(Some(body).filter(|body| checksum(body) == *sum)?).ok()
    })
}

fn checksum(body: &[u8]) -> [u8; 8] {
    digest::short(digest::of_bytes(body)).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    proptest! {
        #![proptest_config(crate::seeded())]
        #[test]
        fn damage_anywhere_leaves_the_values_before_it(values in prop::collection::vec(".{0,9}", 1..5), at: prop::sample::Index, flip in 1u8..) {
            let mut bytes: Vec<u8> = values.iter().flat_map(super::encode).collect();
            prop_assert_eq!(&super::decode::<String>(&bytes).collect::<Vec<_>>(), &values);
            let at = at.index(bytes.len());
            bytes[at] ^= flip;
            for damaged in [&bytes[..], &bytes[..at]] {
                let read: Vec<String> = super::decode(damaged).collect();
                prop_assert!(read.len() < values.len() && values.starts_with(&read));
            }
        }
    }
}
