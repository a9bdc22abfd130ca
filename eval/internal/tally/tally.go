// Package tally averages samples by name.
package tally

// Means collects samples, for measurements that are their mean. One without a sample is then missing.
type Means map[string][]float64

// Add adds a sample.
func (m Means) Add(name string, sample float64) { m[name] = append(m[name], sample) }

// Count adds a sample of a rate.
func (m Means) Count(name string, happened bool) {
	if happened {
		m.Add(name, 1)
	} else {
		m.Add(name, 0)
	}
}

// Measurements returns the means.
func (m Means) Measurements() map[string]float64 {
	means := map[string]float64{}
	for name, samples := range m {
		for _, sample := range samples {
			means[name] += sample
		}
		means[name] /= float64(len(samples))
	}
	return means
}
