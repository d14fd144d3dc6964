//! Framing: a zero byte, the COBS encoding of the sequence number, the message and their CRC, and a zero byte. No I/O.

use cobs::{CobsEncoder, DestBufTooSmallError};
use crc::{CRC_32_ISO_HDLC, Crc, Digest};
use postcard::ser_flavors::Flavor;
use serde::Serialize;

/// The maximum size of a request frame. The longest holds a full CPPN, of 64 nodes and 192 links.
pub const MAX_REQUEST_BYTES: usize = 2768;
/// The maximum size of a response frame.
pub const MAX_RESPONSE_BYTES: usize = 160;

static CRC: Crc<u32> = Crc::<u32>::new(&CRC_32_ISO_HDLC);

/// The reason that a frame cannot be encoded or decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameError {
    /// The frame does not fit its buffer.
    TooLong,
    /// The frame is invalid COBS, is too short for a CRC, or fails the CRC check.
    Corrupt,
}

/// Encodes a frame into `buffer`, and returns it. Its leading zero terminates any noise that precedes it.
pub fn encode_frame<'a>(
    sequence_number: u32,
    message: &impl Serialize,
    buffer: &'a mut [u8],
) -> Result<&'a [u8], FrameError> {
    let body = buffer.get_mut(1..).ok_or(FrameError::TooLong)?;
    let written = postcard::serialize_with_flavor(
        &(sequence_number, message),
        CrcCobsFlavor(CobsEncoder::new(body), CRC.digest()),
    );
    let frame = written.ok().and_then(|length| buffer.get_mut(..length + 2)).ok_or(FrameError::TooLong)?;
    (frame[0], frame[frame.len() - 1]) = (0, 0);
    Ok(frame)
}

/// A postcard flavor that appends the CRC and COBS-encodes the result.
struct CrcCobsFlavor<'a>(CobsEncoder<'a>, Digest<'static, u32>);

impl Flavor for CrcCobsFlavor<'_> {
    type Output = usize;
    type PushError = DestBufTooSmallError;
    type FinalizeError = DestBufTooSmallError;

    // Inlined at every field, it would take 10 KB of flash.
    #[inline(never)]
    fn try_extend(&mut self, bytes: &[u8]) -> Result<(), Self::PushError> {
        self.1.update(bytes);
        self.0.push(bytes)
    }

    fn try_push(&mut self, byte: u8) -> Result<(), Self::PushError> {
        self.try_extend(&[byte])
    }

    fn finalize(mut self) -> Result<usize, Self::FinalizeError> {
        self.0.push(&self.1.finalize().to_le_bytes())?;
        Ok(self.0.finalize())
    }
}

/// Splits `frame` into USB packets of up to `packet_size` bytes. The last is always short, with zero length if
/// necessary, because a host buffers full packets until it receives a short one.
pub fn split_usb_packets(frame: &[u8], packet_size: usize) -> impl Iterator<Item = &[u8]> {
    frame.chunks(packet_size).chain(frame.len().is_multiple_of(packet_size).then_some(&[][..]))
}

/// Decodes frames of up to `N` bytes from a byte stream. After any input it resynchronises on the next whole frame.
#[derive(Clone, Debug)]
pub struct FrameDecoder<const N: usize> {
    bytes: [u8; N],
    /// The number of bytes since the last zero. Above `N`, the frame is too long and is being discarded.
    length: usize,
}

impl<const N: usize> Default for FrameDecoder<N> {
    fn default() -> Self {
        Self { bytes: [0; N], length: 0 }
    }
}

impl<const N: usize> FrameDecoder<N> {
    /// Consumes `byte`. If it ends a non-empty frame, returns the payload: the sequence number and the message in
    /// postcard.
    pub fn push(&mut self, byte: u8) -> Option<Result<&[u8], FrameError>> {
        if byte != 0 {
            if let Some(slot) = self.bytes.get_mut(self.length) {
                *slot = byte;
            }
            self.length = self.length.saturating_add(1);
            return None;
        }
        match self.bytes.get_mut(..core::mem::take(&mut self.length)) {
            None => Some(Err(FrameError::TooLong)),
            Some([]) => None,
            Some(frame) => Some(decode_frame(frame).ok_or(FrameError::Corrupt)),
        }
    }
}

fn decode_frame(frame: &mut [u8]) -> Option<&[u8]> {
    let length = cobs::decode_in_place(frame).ok()?;
    let (payload, crc) = frame[..length].split_last_chunk()?;
    // Reject an empty payload: its CRC is 0, so a run of 0x01 bytes would decode to a valid frame.
    (!payload.is_empty() && CRC.checksum(payload) == u32::from_le_bytes(*crc)).then_some(payload)
}
