// Chooses a resolution that the adapter can draw quickly enough.

const SLOWEST_MILLISECONDS = 50;
const FASTEST_MILLISECONDS = 18;
export const LEAST_SCALE = 0.2;
/** A frame that compiles a shader is slow too, so it takes several to change the scale. */
const FRAMES_TO_AGREE = 3;

export class Pacer {
  /** The share of the display's pixels along each side. */
  scale = 1;
  #times: number[] = [];

  /** Takes how long the GPU took over a frame, and gives whether the scale has changed. */
  note(milliseconds: number): boolean {
    this.#times = [...this.#times, milliseconds].slice(-FRAMES_TO_AGREE);
    if (this.#times.length < FRAMES_TO_AGREE) {
      return false;
    }
    const before = this.scale;
    const quickest = Math.min(...this.#times);
    if (quickest > SLOWEST_MILLISECONDS) {
      this.scale = Math.max(LEAST_SCALE, 0.9 * before * Math.sqrt(SLOWEST_MILLISECONDS / quickest));
    } else if (Math.max(...this.#times) < FASTEST_MILLISECONDS) {
      this.scale = Math.min(1, 1.25 * before);
    }
    if (this.scale !== before) {
      this.#times = [];
    }
    return this.scale !== before;
  }
}
