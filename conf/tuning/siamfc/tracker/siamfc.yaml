scale_penalty: 0.99
template_rate: 0.01
