//! Names for content.

use serde::Serialize;

pub type Digest = [u8; 32];

/// Each part's extent is hashed too, so different values never give the same bytes.
pub fn of(value: &impl Serialize) -> Digest {
    blake3::hash(&postcard::to_vec(value).expect("it is plain data")).into()
}

pub fn of_bytes(bytes: impl AsRef<[u8]>) -> Digest {
    blake3::hash(bytes.as_ref()).into()
}

/// For things of which a run has too many to store whole digests, and too few for two to meet by chance.
pub fn short(digest: Digest) -> u64 {
    u64::from_le_bytes(*digest.first_chunk().expect("it has 32 bytes"))
}

pub fn hex(digest: Digest) -> String {
    blake3::Hash::from(digest).to_hex().to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn documents_give_a_digest_as_blake3_publishes_it() {
        assert_eq!(hex(of_bytes("")), "af1349b9f5f9a1a6a0404dea36dcc9499bcb25c9adc112b7cc9a93cae41f3262");
    }
}
