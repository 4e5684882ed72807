// The part of dygraphs that the page uses. Its script defines this one global.

type DygraphRange = [number, number];

declare class Dygraph {
  static PLUGINS: unknown[];
  static Plugins: { Legend: unknown };
  static defaultInteractionModel: Record<string, (...details: unknown[]) => void>;
  static numericLinearTicks(
    low: number,
    high: number,
    pixels: number,
    option: (name: string) => unknown,
  ): { v: number }[];

  constructor(
    container: HTMLElement,
    rows: number[][],
    options: Record<string, unknown> & {
      plotter(event: { drawingContext: CanvasRenderingContext2D; dygraph: Dygraph }): void;
    },
  );
  destroy(): void;
  getArea(): { x: number; y: number; w: number; h: number };
  resetZoom(): void;
  resize(): void;
  toDataCoords(x: number, y: number): [number, number];
  updateOptions(options: Record<string, unknown>): void;
  xAxisRange(): DygraphRange;
  yAxisRange(): DygraphRange;
}
