//! The one error type.

use core::fmt;

/// Why a model was refused or a prediction could not be made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "defmt", derive(defmt::Format))]
#[non_exhaustive]
// Whole words, so that a `Result` holding a model is moved by words and needs no `memcpy`.
#[repr(u32)]
pub enum Error {
    /// The bytes do not start with a model's magic number.
    NotAModel,
    /// The bytes end before the model does.
    Truncated,
    /// The checksum does not match.
    Corrupted,
    /// The model has a format version or a required part that this release does not know.
    TooNew,
    /// The checksum matches but the parts contradict each other.
    Malformed,
    /// The model does not start at a multiple of four bytes.
    Misaligned,
    /// The model needs another kernel or precision than the chosen engine has, or a stage that was not
    /// linked.
    WrongEngine,
    /// The model takes another number of features or channels.
    InputCount {
        /// How many it takes.
        expected: u32,
    },
    /// An input is NaN.
    NotANumber,
    /// The memory lent is too small.
    BufferTooSmall {
        /// The bytes needed.
        needed: u32,
    },
    /// The model was trained on a table, so it cannot be streamed.
    NotAStreamModel,
    /// The sensor's rate is more than 2% from the rate of the training recordings.
    WrongRate {
        /// The training rate, in thousandths of a hertz.
        expected_millihertz: u32,
    },
    /// A sensor scale, smoothing length or trigger is out of range.
    BadSetting,
    /// The stream does not hold a whole window yet.
    WindowNotFull,
    /// A known input did not give the host's result.
    SelfTestFailed,
    /// The model was not trained with `--adaptable`, or the prediction is another model's.
    // C has 15 for a bad argument.
    NotAdaptable = 16,
    /// A learned state is torn, erased or another model's.
    BadState,
    /// There is no such class, and no room to learn it.
    NoSuchClass,
    /// The model takes other channels or units than the firmware gives.
    OtherInputs,
}

impl Error {
    /// Its place in the list above, from 0, which C's status codes follow.
    #[doc(hidden)]
    #[inline(always)]
    #[allow(unsafe_code)]
    pub fn code(&self) -> u32 {
        // SAFETY: an enum that is `repr(u32)` starts with its discriminant.
        unsafe { *core::ptr::from_ref(self).cast() }
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NotAModel => f.write_str("not a microsvm model"),
            Self::Truncated => f.write_str("the model is truncated"),
            Self::Corrupted => f.write_str("the model is corrupted: its checksum does not match"),
            Self::TooNew => {
                f.write_str("the model has a newer format version than this release reads")
            }
            Self::Malformed => {
                f.write_str("the model is malformed: its parts contradict each other")
            }
            Self::Misaligned => {
                f.write_str("the model is not aligned to 4 bytes: embed it with include_model!")
            }
            Self::WrongEngine => {
                f.write_str("the model needs a kernel, precision or stage that is not linked")
            }
            Self::InputCount { expected } => write!(f, "the model takes {expected} inputs"),
            Self::NotANumber => f.write_str("an input is NaN"),
            Self::BufferTooSmall { needed } => {
                write!(f, "the buffer is too small: {needed} bytes are needed")
            }
            Self::NotAStreamModel => {
                f.write_str("the model was trained on a table, not on recordings")
            }
            Self::WrongRate { expected_millihertz: rate } => {
                write!(f, "the model was trained at {}.{:03} Hz", rate / 1000, rate % 1000)
            }
            Self::BadSetting => {
                f.write_str("a sensor scale, smoothing length or trigger is out of range")
            }
            Self::WindowNotFull => f.write_str("the stream does not hold a whole window yet"),
            Self::SelfTestFailed => f.write_str("a known input did not give the host's result"),
            Self::NotAdaptable => f.write_str("the model was not trained to learn on the device"),
            Self::BadState => f.write_str("the learned state is torn, erased or another model's"),
            Self::NoSuchClass => f.write_str("there is no such class, and no room to learn it"),
            Self::OtherInputs => {
                f.write_str("the model takes other channels or units than the firmware gives")
            }
        }
    }
}

impl core::error::Error for Error {}
