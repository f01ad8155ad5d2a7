//! The kinds of layer. Each has a file with its `Module`, and a line in `layers!`.

mod activate;
mod dense;
mod dropout;
mod module;
mod normalize;
mod parameter;
mod residual;
mod scale;
mod softmax;
mod tensors;

pub use activate::Activate;
pub use dense::{BIAS, Bias, Dense, WEIGHT};
pub use dropout::Dropout;
use module::Module;
pub use module::{Frame, Inputs, Pass, Setup, Signal, Work};
pub use normalize::{GAIN, NORM_EPSILON, Norm, Normalize, SHIFT};
pub use parameter::{Form, Initial, Parameter, Place};
pub use residual::Residual;
pub use scale::Scale;
pub use softmax::{Softmax, cross_entropy_slopes, mark_choices, softmax};
pub use tensors::{Gradient, LayerParameters};

use crate::math::{Real, Tensor};

/// An enum and no trait object, so that a pass over a tiny network makes no calls but those to the kernels.
macro_rules! layers {
    ($($kind:ident),*) => {
        #[derive(Clone, Copy)]
        pub enum LayerKind {
            $($kind($kind)),*
        }

        macro_rules! with_module {
            ($layer:expr, $module:ident => $body:expr) => {
                match $layer.kind {
                    $(LayerKind::$kind($module) => $body),*
                }
            };
        }
    };
}

layers!(Dense, Scale, Normalize, Activate, Softmax, Dropout, Residual);

#[derive(Clone, Copy)]
pub struct Layer {
    pub kind: LayerKind,
    pub place: Place,
}

/// As in `Module`.
impl Layer {
    pub fn parameters(self) -> Vec<Parameter> {
        with_module!(self, module => module.parameters(self.place))
    }

    pub fn work(self) -> Work {
        with_module!(self, module => module.work(self.place))
    }

    pub(super) fn scratch<T: Real>(self, setup: Setup, is_overwritten: bool) -> Vec<Tensor<T>> {
        with_module!(self, module => module.scratch(self.place, setup, is_overwritten))
    }

    #[inline(always)]
    pub(super) fn forward<T: Real>(&self, frame: Frame<T>) {
        with_module!(self, module => module.forward(frame));
    }

    #[inline(always)]
    pub(super) fn backward<T: Real>(&self, frame: Frame<T>, gradient: Gradient) {
        with_module!(self, module => module.backward(frame, gradient));
    }
}
